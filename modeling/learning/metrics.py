"""Scores and their uncertainty. Classes are numbered from 0, and a prediction of -1 is no answer, which is wrong."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics import roc_auc_score

from modeling.learning.ngrams import Array

RESAMPLES = 2000
BINS = 10


def confusion(gold: Array, predicted: Array, classes: int) -> Array:
    """Gold classes down, predictions across; the extra last column counts missing answers."""
    return np.bincount(_cells(gold, predicted, classes), minlength=classes * (classes + 1)).reshape(classes, -1)


def _cells(gold: Array, predicted: Array, classes: int) -> Array:
    return np.asarray(gold.astype(int) * (classes + 1) + predicted.astype(int) % (classes + 1))


def _ratio(top: Any, bottom: Any) -> Array:
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan))


def f1_scores(matrices: Array) -> Array:
    """NaN for a class that is neither in gold nor predicted, which macro-F1 then leaves out."""
    hits = np.diagonal(matrices, axis1=-2, axis2=-1)
    return _ratio(2 * hits, matrices.sum(axis=-1) + matrices.sum(axis=-2)[..., :-1])


def _macro(matrices: Array) -> Array:
    return np.asarray(np.nanmean(f1_scores(matrices), axis=-1))


def macro_f1(gold: Array, predicted: Array) -> float:
    return float(_macro(confusion(gold, predicted, int(max(gold.max(), predicted.max())) + 1)))


def figure(value: Any) -> float | None:
    return None if np.isnan(value) else float(value)


def _kinds_of_group(cells: Array, groups: Array, size: int) -> tuple[sparse.csr_matrix, Array]:
    """Groups that fill the same cells are interchangeable: one row for each such kind, and how many there are."""
    owners = np.unique(groups, return_inverse=True)[1]
    table = sparse.csr_matrix((np.ones(len(cells)), (owners, cells)), shape=(owners.max() + 1, size))
    signatures = table @ np.random.default_rng(0).random(size)
    _, first, counts = np.unique(signatures, return_index=True, return_counts=True)
    return table[first], counts


def _resampled(kinds: sparse.csr_matrix, counts: Array) -> Array:
    draws = np.random.default_rng(0).multinomial(counts.sum(), counts / counts.sum(), RESAMPLES)
    return np.asarray(draws @ kinds)


def _interval(values: Array) -> list[float]:
    return [float(bound) for bound in np.percentile(values, [2.5, 97.5])]


def headline(gold: Array, predicted: Array, groups: Array, classes: int) -> dict[str, Any]:
    """Macro-F1 with a 95% interval. The bootstrap draws whole duplicate groups: copies are not independent."""
    if not len(gold):
        return {"items": 0, "macro_f1": None, "macro_f1_interval": None, "accuracy": None}
    kinds, counts = _kinds_of_group(_cells(gold, predicted, classes), groups, classes * (classes + 1))
    resampled = _macro(_resampled(kinds, counts).reshape(RESAMPLES, classes, -1))
    return {
        "items": len(gold),
        "macro_f1": macro_f1(gold, predicted),
        "macro_f1_interval": _interval(resampled) if counts.sum() > 1 else None,
        "accuracy": float((gold == predicted).mean()),
    }


def paired_test(gold: Array, first: Array, second: Array, groups: Array, classes: int) -> dict[str, Any]:
    """First less second in macro-F1: a paired bootstrap interval, and a two-sided p from swapping answers at random."""
    size = classes * (classes + 1)
    pairs, cells = np.unique(
        np.c_[_cells(gold, first, classes), _cells(gold, second, classes)], axis=0, return_inverse=True
    )
    kinds, counts = _kinds_of_group(cells.ravel(), groups, len(pairs))
    into_first, into_second = (sparse.identity(size, format="csr")[side] for side in pairs.T)

    def difference(kept: Array, swapped: Array) -> Array:
        one, other = kept @ into_first + swapped @ into_second, kept @ into_second + swapped @ into_first
        return np.asarray(
            _macro(one.reshape(-1, classes, classes + 1)) - _macro(other.reshape(-1, classes, classes + 1))
        )

    whole, resampled = counts[None] @ kinds, _resampled(kinds, counts)
    observed = float(difference(whole, 0 * whole)[0])
    swapped = np.random.default_rng(1).binomial(counts, 0.5, (RESAMPLES, len(counts))) @ kinds
    as_large = np.abs(difference(whole - swapped, swapped)) >= abs(observed) - 1e-12
    return {
        "items": len(gold),
        "difference": observed,
        "interval": _interval(difference(resampled, 0 * resampled)),
        "p": float((as_large.sum() + 1) / (RESAMPLES + 1)),
    }


def details(gold: Array, predicted: Array, probabilities: Array | None, names: list[str]) -> dict[str, Any]:
    matrix = confusion(gold, predicted, len(names))
    hits, true, named, total = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)[:-1], len(gold)
    aucs = np.full(len(names), np.nan)
    if probabilities is not None:
        for number in np.flatnonzero((true > 0) & (true < total)):
            aucs[number] = roc_auc_score(gold == number, probabilities[:, number])
    columns = {
        "precision": _ratio(hits, named),
        "recall": _ratio(hits, true),
        "f1": f1_scores(matrix),
        "false_positive_rate": _ratio(named - hits, total - true),
        "auc": aucs,
    }
    chance = _ratio(true @ named, total**2)
    return {
        "weighted_f1": figure(_ratio(np.nansum(columns["f1"] * true), total)),
        "kappa": figure(_ratio(_ratio(hits.sum(), total) - chance, 1 - chance)),
        "auc": None if np.isnan(aucs).all() else float(np.nanmean(aucs)),
        "classes": [
            {"name": name, "items": int(true[number])}
            | {key: figure(column[number]) for key, column in columns.items()}
            for number, name in enumerate(names)
        ],
        "confusion": matrix.tolist(),
        "calibration": None if probabilities is None or not total else calibration(gold, probabilities),
    }


def calibration(gold: Array, probabilities: Array) -> dict[str, Any]:
    """How often the likeliest class is right, by how likely it was said to be."""
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == gold
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    points = [
        {"stated": float(confidence[rows].mean()), "observed": float(right[rows].mean()), "items": int(rows.sum())}
        for rows in (bins == number for number in np.unique(bins))
    ]
    error = sum(abs(point["stated"] - point["observed"]) * point["items"] for point in points) / len(gold)
    return {"error": error, "points": points}
