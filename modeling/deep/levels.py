"""One softmax for several levels. Each output is a whole path, and a level's class is the sum of its paths.

Labels are a table with a column for each level, and -1 where a label does not reach one. A plain task has one column.
"""

import numpy as np
from scipy import special

from modeling.learning.ngrams import Array


def paths_in(labels: Array) -> Array:
    """The distinct labels, less those that only begin another one."""
    seen = np.unique(labels, axis=0)
    return np.asarray(seen[fitting(seen, seen).all(axis=1).sum(axis=1) == 1])


def fitting(labels: Array, paths: Array) -> Array:
    """For each label, level and path: whether the path gives the label's answer there, if it has one."""
    return np.asarray((labels[:, :, None] == paths.T) | (labels[:, :, None] < 0))


def label_weights(labels: Array, power: float) -> Array:
    """How much each label counts at each level: 1 on average, and more in a rare class. Power 1 evens them out."""
    weights = np.zeros(labels.shape, np.float32)
    for level, column in enumerate(labels.T):
        if (reached := column >= 0).any():
            rarity = np.bincount(column[reached])[column[reached]] ** -float(power)
            weights[reached, level] = rarity / rarity.mean()
    return weights


def level_probabilities(scores: Array, classes: Array) -> Array:
    """`classes` is one column of the paths. The result holds for a post that reaches this level."""
    reached = classes >= 0
    shares = special.softmax(scores[:, reached].astype(float), axis=1)
    return np.asarray(shares @ (classes[reached, None] == np.unique(classes[reached])))
