"""What a set of votes says about each person who cast them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from annotation.agreement import dawid_skene
from annotation.agreement.coefficients import Array
from annotation.agreement.dawid_skene import Numbers
from annotation.agreement.levels import Level

FEWEST_VOTES = 30  # before anything is said against someone, or their reliability is estimated
RECENT_VOTES = 50
LONG_RUN = 500  # where one answer is nearly always right, it takes this many to tell
MOST_CLASSES = 30  # each person's table has their square
FASTEST_READING = 1.0  # seconds


@dataclass(frozen=True)
class Votes:
    """One entry for each vote, oldest first. Labels and outcomes are places in `names`."""

    names: Sequence[str]
    items: Numbers
    people: Numbers
    labels: Numbers
    outcomes: Numbers  # -1 until the item is settled
    seconds: Array  # NaN where not measured


def by_person(votes: Votes, level: Level) -> dict[int, dict[str, Any]]:
    order = np.argsort(votes.people, kind="stable")
    people, starts = np.unique(votes.people[order], return_index=True)
    owns = dict(zip(people.tolist(), np.split(order, starts)[1:], strict=True))
    times = {person: votes.seconds[own][np.isfinite(votes.seconds[own])] for person, own in owns.items()}
    medians = {person: float(np.median(own)) for person, own in times.items() if len(own)}
    usual = {person: median for person, median in medians.items() if len(times[person]) >= FEWEST_VOTES}
    estimates, colleagues = _reliabilities(votes, level), _Colleagues(votes)
    matches = np.array(
        [[f"{a}/".startswith(f"{b}/") or b.startswith(f"{a}/") for b in votes.names] for a in votes.names]
    )

    figures = {}
    for person, own in owns.items():
        mix, closed = np.bincount(votes.labels[own]), own[votes.outcomes[own] >= 0]
        others = [median for other, median in usual.items() if other != person]
        figures[person] = {
            "votes": len(own),
            "median_seconds": medians.get(person),
            "labels": {votes.names[label]: int(mix[label]) for label in np.flatnonzero(mix).tolist()},
            "settled": len(closed),
            "matched": int(matches[votes.labels[closed], votes.outcomes[closed]].sum()),
            "dawid_skene": estimates.get(person),
            "warnings": list(filter(None, [_rushes(times[person], others), _one_answer(votes, own, colleagues)])),
        }
    return figures


def _reliabilities(votes: Votes, level: Level) -> dict[int, dict[str, Any]]:
    """From the items that several people answered. With two people, nothing tells which of them is wrong."""
    places = map(level.class_of, votes.names)
    answers = np.array([level.classes.index(name) if name and name in level.classes else -1 for name in places], int)
    reach = np.flatnonzero(answers[votes.labels] >= 0)
    _, rows, sizes = np.unique(votes.items[reach], return_inverse=True, return_counts=True)
    shared = reach[sizes[rows] > 1]
    people, numbers, counts = np.unique(votes.people[shared], return_inverse=True, return_counts=True)
    classes, given = np.unique(answers[votes.labels[shared]], return_inverse=True)
    if len(people) < 3 or not 2 <= len(classes) <= MOST_CLASSES:
        return {}
    model = dawid_skene.fit(votes.items[shared], numbers, given)
    return {
        int(person): {"reliability": float(reliability), "accuracy": float(accuracy), "items": int(count)}
        for person, reliability, accuracy, count in zip(
            people, model.reliability(), model.accuracy(), counts, strict=True
        )
        if count >= FEWEST_VOTES
    }


def _rushes(seconds: Array, others: Sequence[float]) -> str:
    recent = seconds[-RECENT_VOTES:]
    if len(recent) < FEWEST_VOTES:
        return ""
    median, usual = np.median(recent), np.median(others) if others else 0
    if median >= max(FASTEST_READING, usual / 4):
        return ""
    beside = f", where colleagues take {usual:.1f} s" if others else ""
    return f"May be rushing: a median of {median:.1f} s on the last {len(recent)} posts{beside}."


class _Colleagues:
    """What the others said tells a lazy run of one answer from a run of posts that deserve it."""

    def __init__(self, votes: Votes) -> None:
        self.votes = votes
        _, self.rows, self.sizes = np.unique(votes.items, return_inverse=True, return_counts=True)
        self.given = cache(lambda label: np.bincount(self.rows, votes.labels == label))  # on each item

    def share(self, label: int, own: Numbers, recent: Numbers) -> tuple[float, str]:
        """How often they give this label: on the same posts or, where they share too few, on all."""
        for rows, left_out, where in ((self.rows[recent], recent, "on the same posts"), (slice(None), own, "overall")):
            if (theirs := self.sizes[rows].sum() - len(left_out)) >= FEWEST_VOTES:
                return (self.given(label)[rows].sum() - (self.votes.labels[left_out] == label).sum()) / theirs, where
        return 1, ""


def _one_answer(votes: Votes, own: Numbers, colleagues: _Colleagues) -> str:
    for recent in (own[-RECENT_VOTES:], own[-LONG_RUN:]):
        favourite = int(np.bincount(votes.labels[recent]).argmax())
        exceptions = int((votes.labels[recent] != favourite).sum())
        if len(recent) >= FEWEST_VOTES and exceptions <= 0.02 * len(recent):
            share, where = colleagues.share(favourite, own, recent)
            if len(recent) * (1 - share) >= 10 + 3 * exceptions:  # too many to be chance
                return (
                    f"Gives one answer: {votes.names[favourite]} on {len(recent) - exceptions} of the last "
                    f"{len(recent)} posts, where colleagues give it {share:.0%} of the time {where}."
                )
    return ""
