"""How far a round has come, when it will finish, and whether the test split will be worth scoring."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from math import ceil
from typing import NamedTuple

from django.db.models import Min
from django.utils import timezone

from annotation.models import Item, Round
from annotation.quality.counts import ItemCount, summed, tallies, total_by
from annotation.schemes.tree import Scheme, prefixes
from annotation.tallies import UNFINISHED, Kind
from collection.models import Split

PACE_DAYS = 14  # whole weeks, so that days off weigh what they should
FEWEST_FOR_PACE = 10
FURTHEST_FORECAST = 3650  # days
FEWEST_TO_SCORE = 30  # with fewer test posts, a class's recall is uncertain by up to 17 points either way
FEWEST_TO_PROJECT = 100


@dataclass(frozen=True)
class Progress:
    queued: int
    imported: int
    finished: int
    first_votes: int
    states: Counter[str]
    settled_by: Counter[str]

    @classmethod
    def of(cls, counts: Sequence[ItemCount]) -> Progress:
        """Imported labels are nobody's work here, so they stay out of the total."""
        own = [count for count in counts if count.settled_by != "import"]
        states = total_by("state", own)
        return cls(
            queued=states.total(),
            imported=sum(count.items for count in counts) - states.total(),
            finished=states.total() - sum(states[state] for state in UNFINISHED),
            first_votes=sum(count.votes * count.items for count in own),
            states=states,
            settled_by=total_by("settled_by", (count for count in own if count.state == Item.State.SETTLED)),
        )

    @property
    def remaining(self) -> int:
        return self.queued - self.finished

    @property
    def tie_breaks(self) -> int:
        return self.states[Item.State.TIE_BREAK]


class Forecast(NamedTuple):
    finish: date | None  # None if it is more than ten years off
    per_day: float
    days_measured: int


def forecast(round: Round, remaining: int) -> Forecast | None:
    """At the pace of the last two weeks. Today counts only when it is the first day, as it is not over."""
    today, days = timezone.localdate().toordinal(), tallies(round, Kind.FINISHED)
    began = days.aggregate(day=Min("major"))["day"]
    if began is None or not remaining:
        return None
    recent = dict(summed(days.filter(major__gte=today - PACE_DAYS), "major"))
    window = range(max(began, today - PACE_DAYS), today)
    if sum(recent.get(day, 0) for day in window) < FEWEST_FOR_PACE:
        window = range(min(recent, default=today), today + 1)
    done = sum(recent.get(day, 0) for day in window)
    if done < FEWEST_FOR_PACE:
        return None
    needed = ceil(remaining * len(window) / done)
    finish = date.fromordinal(today) + timedelta(needed) if needed <= FURTHEST_FORECAST else None
    return Forecast(finish, done / len(window), len(window))


def gold_by_class(counts: Sequence[ItemCount]) -> dict[str, Counter[str]]:
    """For each path, whole or partial, its gold posts by split."""
    classes: dict[str, Counter[str]] = {}
    for count in counts:
        for path in prefixes(count.label) if count.is_gold else ():
            classes.setdefault(path, Counter())[count.split] += count.items
    return classes


class ThinClass(NamedTuple):
    path: str
    posts: int
    expected: int  # once the queue is done


def thin_test_classes(scheme: Scheme, counts: Sequence[ItemCount]) -> list[ThinClass]:
    """`counts` are those of the rounds that yield gold. A class below a thin one is not listed again."""
    classes, gold = gold_by_class(counts), sum(count.items for count in counts if count.is_gold)
    tested = [count for count in counts if count.split == Split.TEST]
    to_come = sum(count.items for count in tested if count.state in UNFINISHED)
    if not tested or (to_come and gold < FEWEST_TO_PROJECT):
        return []
    answered = {path.rpartition("/")[0] for path in classes}
    thin: dict[str, ThinClass] = {}
    for path in scheme.answers:
        splits = classes.get(path, Counter())
        if path.rpartition("/")[0] in answered and not thin.keys() & prefixes(path):
            expected = splits[Split.TEST] + round(to_come * splits.total() / gold)
            if expected < FEWEST_TO_SCORE:
                thin[path] = ThinClass(path, splits[Split.TEST], expected)
    return list(thin.values())
