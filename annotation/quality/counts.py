"""Reading the tallies. Nothing here takes longer with more items."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db.models import QuerySet, Sum

from annotation.models import Round, Tally
from tiebreak.projects.models import Project


class ItemCount(NamedTuple):
    round_id: int
    arm: str
    votes: int  # first votes on each of these items
    split: str
    state: str
    settled_by: str
    is_gold: bool
    label: str
    items: int


def tallies(round: Round, kind: Tally.Kind, arm: str = "") -> QuerySet[Tally]:
    rows = Tally.objects.filter(round=round, kind=kind)
    return rows.filter(arm=arm) if arm else rows


def summed(rows: QuerySet[Tally], *fields: str) -> list[tuple[Any, ...]]:
    """These fields, then the number of items."""
    return [row for row in rows.values_list(*fields).annotate(total=Sum("items")).order_by() if row[-1]]


def item_counts(rounds: Iterable[Round]) -> list[ItemCount]:
    rows = Tally.objects.filter(round__in=rounds, kind=Tally.Kind.STATE)
    counts = []
    for round_id, arm, votes, what, items in summed(rows, "round", "arm", "major", "what"):
        split, state, settled_by, is_gold, label = what.split(" ")
        counts.append(ItemCount(round_id, arm, votes, split, state, settled_by, is_gold == "1", label, items))
    return counts


def state_counts(round: Round) -> Counter[str]:
    return total_by("state", item_counts([round]))


def gold_counts(project: Project) -> list[ItemCount]:
    return [count for count in item_counts(project.rounds.all()) if count.is_gold]


def total_by(field: str, counts: Iterable[ItemCount]) -> Counter[Any]:
    totals: Counter[Any] = Counter()
    for count in counts:
        totals[getattr(count, field)] += count.items
    return totals
