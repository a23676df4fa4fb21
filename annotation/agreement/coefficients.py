"""Agreement coefficients with 95% intervals, from counts.

`votes` has a row for each pattern of votes and a column for each class, and `items` says how many items show each
pattern. Every row has two votes or more.

An interval spans two from the delta method: the textbook one, and the one after adding about two imaginary items that
agree and two that do not, as Agresti and Coull do for a proportion. The first alone is far too narrow for a rare class
or a small sample, or has no width at all. The second alone sits too high where agreement on a rare class is poor.

Without `library`, the same value comes from the formulas here. Pages ask for that, since statsmodels takes seconds to
import and krippendorff up to 5 ms for each figure.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy import krippendorff
lazy from statsmodels.stats import inter_rater

Array = NDArray[np.float64]
Fit = tuple[float, Array]  # a coefficient, and how far an item of each pattern pulls it

Z = 1.959963984540054
IMAGINARY_ITEMS = Z**2
MOST_IMAGINARY_CLASSES = 12  # their pairs grow with the square
MOST_LIBRARY_CELLS = 200_000  # the libraries want a row for each item, which is too slow past this


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def raw_agreement(votes: Array, items: Array) -> Estimate | None:
    """The share of pairs of votes that agree, averaged over items."""
    return _estimate(_raw, votes, items, floor=0) if items.any() else None


def fleiss_kappa(votes: Array, items: Array, library: bool = True) -> Estimate | None:
    """Where the number of votes varies, this is Gwet's generalisation."""
    if _classes_used(votes) < 2:
        return None
    if library and _is_small(votes, items) and np.ptp(votes.sum(1)) == 0:
        return _estimate(_fleiss, votes, items, inter_rater.fleiss_kappa(_row_per_item(votes, items)))
    return _estimate(_fleiss, votes, items)


def krippendorff_alpha(votes: Array, items: Array, ordinal: bool = False, library: bool = True) -> Estimate | None:
    if _classes_used(votes) < 2:
        return None
    value = None
    if library and _is_small(votes, items):
        metric = "ordinal" if ordinal else "nominal"
        value = krippendorff.alpha(value_counts=_row_per_item(votes, items), level_of_measurement=metric)
    return _estimate(partial(_alpha, ordinal=ordinal), votes, items, value)


def gwet_ac1(votes: Array, items: Array) -> Estimate | None:
    """Every column counts as a possible answer, whether or not anyone gave it."""
    return _estimate(_ac1, votes, items) if items.any() else None


def specific_agreement(votes: Array, items: Array) -> Estimate | None:
    """Given that one vote is for the first of two classes, the chance that another on the same item is too."""
    return _estimate(_specific, votes, items, floor=0) if votes[:, 0].any() else None


def cohen_kappa(table: Array, library: bool = True) -> Estimate | None:
    """`table` counts items by one person's answer (rows) and the other's (columns)."""
    used = np.flatnonzero(table.sum(0) + table.sum(1))
    if len(used) < 2:
        return None
    table, same = table[used][:, used], np.eye(len(used))
    imaginary = IMAGINARY_ITEMS / 2 / len(used) * (same + (1 - same) / (len(used) - 1))
    plain, padded = (_delta_method(_cohen(cells), cells.ravel()) for cells in (table, table + imaginary))
    if not library:
        return _spanning(plain.value, plain, padded, -1)
    return _spanning(inter_rater.cohens_kappa(table, return_results=False), plain, padded, -1)


def _classes_used(votes: Array) -> int:
    return int(votes.any(0).sum())


def _is_small(votes: Array, items: Array) -> bool:
    return bool(items.sum() * votes.shape[1] ** 2 <= MOST_LIBRARY_CELLS)


def _row_per_item(votes: Array, items: Array) -> Array:
    return np.repeat(votes, items.astype(int), axis=0)


def _estimate(
    fit: Callable[[Array, Array], Fit], votes: Array, items: Array, value: float | None = None, floor: float = -1
) -> Estimate:
    plain = _delta_method(fit(votes, items), items)
    votes, items = _with_imaginary_items(votes, items)
    padded = _delta_method(fit(votes, items), items)
    return _spanning(plain.value if value is None else value, plain, padded, floor)


def _with_imaginary_items(votes: Array, items: Array) -> tuple[Array, Array]:
    totals = items @ votes
    commonest = np.argsort(-totals, kind="stable")[: min(max(np.count_nonzero(totals), 2), MOST_IMAGINARY_CLASSES)]
    shares, weights = _imaginary_items(len(totals), frozenset(commonest.tolist()))
    return np.concatenate([votes, shares * (totals.sum() / items.sum())]), np.concatenate([items, weights])


@lru_cache
def _imaginary_items(classes: int, used: frozenset[int]) -> tuple[Array, Array]:
    """Half are unanimous and half split down the middle, evenly over the classes in use."""
    unanimous = np.eye(classes)[sorted(used)]
    split = np.array([(one + other) / 2 for one, other in combinations(unanimous, 2)])
    weights = [np.full(len(rows), IMAGINARY_ITEMS / 2 / len(rows)) for rows in (unanimous, split)]
    return np.concatenate([unanimous, split]), np.concatenate(weights)


def _delta_method(fit: Fit, items: Array) -> Estimate:
    value, pull = fit
    margin = Z * float(np.sqrt(items @ (pull - _mean(pull, items)) ** 2) / items.sum())
    return Estimate(value, value - margin, value + margin)


def _spanning(value: float, one: Estimate, other: Estimate, floor: float) -> Estimate:
    low, high = max(min(one.low, other.low), floor), min(max(one.high, other.high), 1)
    return Estimate(float(value), float(min(low, value)), float(max(high, value)))


def _mean(values: Array, items: Array) -> float:
    return float(items @ values / items.sum())


def _agreeing(votes: Array) -> Array:
    size = votes.sum(1)
    return np.asarray((votes * (votes - 1)).sum(1) / (size * (size - 1)))


def _raw(votes: Array, items: Array) -> Fit:
    agreeing = _agreeing(votes)
    return _mean(agreeing, items), agreeing


def _beyond_chance(agreeing: Array, items: Array, chance: float, pull_on_chance: Array) -> Fit:
    value = (_mean(agreeing, items) - chance) / (1 - chance)
    return value, (agreeing - (1 - value) * pull_on_chance) / (1 - chance)


def _cohen(table: Array) -> Fit:
    rows, columns = table.sum(1) / table.sum(), table.sum(0) / table.sum()
    pull = np.add.outer(columns, rows).ravel()
    return _beyond_chance(np.eye(len(table)).ravel(), table.ravel(), float(rows @ columns), pull)


def _matching(votes: Array, items: Array) -> tuple[float, Array]:
    """The chance that two votes from any items match, and each pattern's pull on it."""
    shares = votes / votes.sum(1, keepdims=True)
    overall = items @ shares / items.sum()
    return float(overall @ overall), 2 * shares @ overall


def _fleiss(votes: Array, items: Array) -> Fit:
    return _beyond_chance(_agreeing(votes), items, *_matching(votes, items))


def _ac1(votes: Array, items: Array) -> Fit:
    (matching, pull), others = _matching(votes, items), votes.shape[1] - 1
    return _beyond_chance(_agreeing(votes), items, (1 - matching) / others, -pull / others)


def _alpha(votes: Array, items: Array, ordinal: bool) -> Fit:
    size, totals = votes.sum(1), items @ votes
    ranks = totals.cumsum() - totals / 2
    distance = np.subtract.outer(ranks, ranks) ** 2 if ordinal else 1 - np.eye(len(totals))
    apart = votes @ distance
    within = (apart * votes).sum(1) / (size - 1)
    observed, expected, others = items @ within, totals @ distance @ totals, totals.sum() - 1
    pull = (2 * others * observed / expected * (apart @ totals) - others * within - observed * size) / expected
    return float(1 - others * observed / expected), pull * items.sum()


def _specific(votes: Array, items: Array) -> Fit:
    agreeing, possible = votes[:, 0] * (votes[:, 0] - 1), votes[:, 0] * (votes.sum(1) - 1)
    value = float(items @ agreeing / (items @ possible))
    return value, (agreeing - value * possible) / _mean(possible, items)
