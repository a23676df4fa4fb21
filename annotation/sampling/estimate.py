"""The offensive share of a pool, from draws that followed one another. It knows nothing of Django.

Each random draw estimates the pool of its day: its own posts stand for those that it could have drawn, and the posts
taken before it stand for themselves (Des Raj's ordered estimator). For each stretch of the pool, the draws that reached
it are averaged in proportion to their precision.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

Z = NormalDist().inv_cdf(0.975)


class Draw(NamedTuple):
    precision: float  # answered posts over the other posts that it could have drawn
    answered: float  # the share of its posts that have their votes
    taken_before: int  # posts that it could not draw, since they or their copies were queued or labelled
    squared_weights: float  # of all its posts, answered or not
    takes_copies: bool  # it queued everything, so no earlier post stands for its copies


class Unit(NamedTuple):
    """A labelled post."""

    offensive: float  # 1, 0, or the share of its votes while they are tied
    size: int  # of its duplicate group
    answered: float  # the share of its arm that has its votes
    probability: float | None  # given only if one of the draws picked it
    arrived: int  # the first draw that it was in the pool for
    known: int  # the first draw that it was taken before; the one before that picked it, if any did


class Estimate(NamedTuple):
    share: float
    low: float
    high: float


def estimate(draws: Sequence[Draw], units: Mapping[Unit, int]) -> Estimate:
    """`units` counts the posts of each kind. The interval is Wilson's, at the effective sample size."""
    precision_from = list(accumulate(draw.precision for draw in reversed(draws)))[::-1]

    def stands_for(unit: Unit, draw: Draw) -> float:
        return (1 if draw.takes_copies else unit.size) / unit.answered

    known = [sum(n * stands_for(u, draw) for u, n in units.items() if u.known <= k) for k, draw in enumerate(draws)]
    seen = [0.0] * len(draws)
    rows = []
    for unit, count in units.items():
        later = range(unit.known, len(draws))
        weight = sum(draws[k].precision * stands_for(unit, draws[k]) * draws[k].taken_before / known[k] for k in later)
        if unit.probability:
            own = unit.size / unit.probability / unit.answered
            weight += draws[unit.known - 1].precision * own
            seen[unit.known - 1] += count * own**2
        weight /= precision_from[unit.arrived]
        rows.append((unit.offensive, weight, min(unit.size, weight), count))

    total = sum(count * weight for _, weight, _, count in rows)
    share = sum(count * weight * y for y, weight, _, count in rows) / total
    # A large group that still waits for its votes must widen the interval, though no row shows it.
    unseen = sum(
        max(0, draw.squared_weights / draw.answered - squares) * (1 - draw.answered) * (draw.precision / combined) ** 2
        for draw, squares, combined in zip(draws, seen, precision_from, strict=True)
    )
    variance = share * (1 - share) * unseen + sum(
        count * weight * ((weight - size) * (y - share) ** 2 + size * y * (1 - y)) for y, weight, size, count in rows
    )
    if 1e-12 < share < 1 - 1e-12:
        inverse_n = variance / (share * (1 - share)) / total**2
    else:
        inverse_n = (unseen + sum(count * weight * (weight - size) for _, weight, size, count in rows)) / total**2
    return wilson(share, inverse_n)


def wilson(share: float, inverse_n: float) -> Estimate:
    pull = Z**2 * inverse_n
    centre, half = share + pull / 2, sqrt(max(0, pull * share * (1 - share)) + pull**2 / 4)
    return Estimate(share, max(0, (centre - half) / (1 + pull)), min(1, (centre + half) / (1 + pull)))
