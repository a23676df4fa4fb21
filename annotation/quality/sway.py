"""What suggestions do to the people who see them, against the blind seats of the same posts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from math import sqrt
from operator import itemgetter
from statistics import fmean

from django.db.models import Count, Exists, OuterRef
lazy from scipy.special import stdtrit

from annotation.agreement.levels import distinct_levels
from annotation.models import Item, Round, Vote
from annotation.quality.agreement import Figures, compare
from annotation.quality.hours import LONGEST_PAUSE_S
from annotation.queue.lanes import FRESH
from annotation.sampling.estimate import Z, wilson
from annotation.schemes.loading import scheme_of
from annotation.tallies import votes_in
from collection.splits import TEST
from tiebreak.projects.models import Project

FirstVote = tuple[str, str | None, float | None]  # label, the suggestion shown, seconds


def sway_of(items: Iterable[Sequence[FirstVote]]) -> Figures:
    """From the first votes of each item. A figure that they leave undefined is None."""
    accepted: list[bool] = []
    agreeing: list[tuple[float, float]] = []  # here and below: the seat that saw it, and the mean of the blind ones
    seconds: list[tuple[float, float]] = []
    for votes in items:
        blind = [(label, time) for label, suggestion, time in votes if not suggestion]
        for label, suggestion, time in filter(itemgetter(1), votes):
            accepted.append(label == suggestion)
            if blind:
                agreeing.append((label == suggestion, sum(theirs == suggestion for theirs, _ in blind) / len(blind)))
            if time and (times := [min(theirs, LONGEST_PAUSE_S) for _, theirs in blind if theirs]):
                seconds.append((min(time, LONGEST_PAUSE_S), sum(times) / len(times)))
    share = wilson(fmean(accepted), 1 / len(accepted)) if accepted else None
    agree_shown, agree_blind = _means(agreeing)
    seconds_shown, seconds_blind = _means(seconds)
    return {
        "shown": len(accepted),
        "accepted": share and share.share,
        "accepted_interval": share and [share.low, share.high],
        "items": len(agreeing),
        "agree_shown": agree_shown,
        "agree_blind": agree_blind,
        **_sway([shown - blind for shown, blind in agreeing]),
        "timed": len(seconds),
        "seconds_shown": seconds_shown,
        "seconds_blind": seconds_blind,
        **_saving([blind - shown for shown, blind in seconds]),
    }


def _means(pairs: list[tuple[float, float]]) -> list[float | None]:
    return [fmean(side) for side in zip(*pairs, strict=True)] if pairs else [None, None]


def _sway(differences: list[float]) -> Figures:
    """The interval is Agresti and Min's for paired proportions: half a post more in each of the four cells."""
    if not differences:
        return {"sway": None, "sway_interval": None}
    size = len(differences) + 2
    centre = sum(differences) / size
    half = Z * sqrt(((sum(each**2 for each in differences) + 1) / size - centre**2) / size)
    return {"sway": fmean(differences), "sway_interval": [max(-1, centre - half), min(1, centre + half)]}


def _saving(differences: list[float]) -> Figures:
    if len(differences) < 2:
        return {"seconds_saved": None, "seconds_saved_interval": None}
    mean, size = fmean(differences), len(differences)
    half = float(stdtrit(size - 1, 0.975)) * sqrt(sum((each - mean) ** 2 for each in differences) / (size - 1) / size)
    return {"seconds_saved": mean, "seconds_saved_interval": [mean - half, mean + half]}


def describe_sway(project: Project) -> Figures:
    first = Vote.objects.filter(standing=True, kind=Vote.Kind.FIRST)
    ours = Item.objects.filter(pk=OuterRef("item"), round__in=list(project.rounds.all()))
    shown = first.filter(Exists(ours)).exclude(suggestion="")  # a join would start from the items, fresh ones included
    rows = first.filter(item__in=shown.values("item")).order_by("item")
    votes = rows.values_list("item", "label", "suggestion", "seconds")
    return sway_of([vote[1:] for vote in group] for _, group in groupby(votes.iterator(), itemgetter(0)))


def blind_agreement(round: Round, library: bool = True) -> list[Figures]:
    """Agreement at each level on the test split alone, where nobody sees a suggestion."""
    patterns: Counter[tuple[tuple[int, str], ...]] = Counter()
    tested = round.items.filter(split=TEST, lane__lt=FRESH).exclude(first_votes="")  # an index skips the fresh ones
    for votes, items in tested.values_list("first_votes").annotate(Count("pk")):
        labels = Counter(label for _, label in votes_in(votes))
        patterns[tuple((count, label) for label, count in sorted(labels.items()))] += items
    levels = distinct_levels(scheme_of(round.project))
    return [compare(level, list(patterns.items())).summary(library) for level in levels]


def sway_and_agreement(project: Project, round: int) -> tuple[Figures, list[Figures]]:
    return describe_sway(project), blind_agreement(project.rounds.get(pk=round), library=False)
