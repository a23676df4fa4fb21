"""Dawid and Skene's model: each item has a hidden true class, and each person a table of how they answer each class."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.sparse import csr_array

from annotation.agreement.coefficients import Array

Numbers = NDArray[np.int64]

SMOOTHING = 0.5  # imaginary votes in each row of a person's table, so that no answer is ever impossible
TOLERANCE = 1e-5
MOST_STEPS = 200


class Model(NamedTuple):
    shares: Array  # of the true classes
    tables: Array  # [person, true class, answer]

    def accuracy(self) -> Array:
        """How often each person gives the true class."""
        return np.asarray(np.einsum("k,pkk->p", self.shares, self.tables))

    def reliability(self) -> Array:
        """Cohen's kappa between each person and the true class. One answer for everything scores 0."""
        chance = np.einsum("k,pka,a->p", self.shares, self.tables, self.shares)
        return np.asarray((self.accuracy() - chance) / (1 - chance))


def fit(items: Numbers, people: Numbers, answers: Numbers, smoothing: float = SMOOTHING) -> Model:
    """One entry for each vote; people and answers are numbered from 0. Starts from each item's shares of votes."""
    classes, team = int(answers.max()) + 1, int(people.max()) + 1
    rows, columns = np.unique(items, return_inverse=True)[1], people * classes + answers
    votes = csr_array((np.ones(len(rows)), (rows, columns)), shape=(rows.max() + 1, team * classes))

    # Items with the same votes are worked out once. Their sums of random numbers are equal, and no others' are.
    marks = votes.astype(np.uint64) @ np.random.default_rng(0).integers(2**64, size=team * classes, dtype=np.uint64)
    _, first, weights = np.unique(marks, return_index=True, return_counts=True)
    votes = votes[first]

    beliefs = (votes @ np.tile(np.eye(classes), (team, 1))).T.copy()  # [true class, item]
    model = Model(np.zeros(classes), np.zeros((team, classes, classes)))
    for _ in range(MOST_STEPS):
        beliefs *= weights / beliefs.sum(0)
        counts = (votes.T @ beliefs.T).reshape(team, classes, classes).transpose(0, 2, 1) + smoothing / classes
        last, model = model, Model(beliefs.sum(1) / weights.sum(), counts / counts.sum(2, keepdims=True))
        if np.abs(model.shares[:, None] * (model.tables - last.tables)).max() < TOLERANCE:
            break
        evidence = (votes @ np.log(model.tables).transpose(0, 2, 1).reshape(-1, classes)).T.copy()
        beliefs = np.exp(evidence - evidence.max(0)) * model.shares[:, None]
    return model
