"""Drawing folds and subsets in which no duplicate group is parted."""

from collections.abc import Iterator

import numpy as np

from modeling.learning.ngrams import Array


def draw_folds(labels: Array, groups: Array, count: int, seed: int) -> Array:
    """Each row's fold. Groups are dealt out class by class, large ones first, each to the fold with the fewest rows."""
    _, first, group_of, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    kinds = np.unique(labels, return_inverse=True)[1][first]
    lots = np.random.default_rng(seed).random(len(first))
    folds = np.empty(len(first), int)
    filled = [0] * count
    for kind in np.unique(kinds):
        its_groups = np.flatnonzero(kinds == kind)
        of_kind = [0] * count
        for group in its_groups[np.lexsort((lots[its_groups], -sizes[its_groups]))]:
            folds[group] = fold = min(range(count), key=lambda fold: (of_kind[fold], filled[fold]))
            of_kind[fold] += int(sizes[group])
            filled[fold] += int(sizes[group])
    return np.asarray(folds[group_of])


def splits(folds: Array) -> Iterator[tuple[Array, Array]]:
    """The rows to fit on and the rows held out, for each fold that leaves some of both."""
    for fold in np.unique(folds):
        if (folds != fold).any():
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
