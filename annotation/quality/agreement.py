"""Agreement in a round, worked out from the tallies."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import combinations
from typing import Any

from django.db.models import F, Max, Min, QuerySet
from django.db.models.functions import Length

from annotation.agreement.levels import Level, Votes, other_levels, scheme_levels
from annotation.models import Annotator, Item, Round, Tally
from annotation.quality.counts import summed, tallies
from annotation.schemes.loading import current_version
from annotation.schemes.tree import Scheme
from annotation.tallies import MOST_PAIRED, Kind, votes_in
from tiebreak.database import consistent_read
from tiebreak.errors import Refusal
from tiebreak.projects.models import Project
lazy from annotation.agreement import figures
lazy from annotation.agreement.figures import Comparison

Figures = dict[str, Any]
Patterns = list[tuple[Votes, int]]
PairLabels = dict[tuple[int, int], Counter[tuple[str, str]]]

MOST_PEOPLE = 12  # compared pair by pair, unless others are asked for
MOST_PERIODS = 26


def compare(level: Level, patterns: Patterns) -> Comparison:
    return Comparison(level, patterns)


def names_in(project: Project | int, named: bool) -> dict[int, str]:
    """Only managers see names; others get pseudonyms."""
    return dict(Annotator.objects.filter(project=project).values_list("pk", "name" if named else "pseudonym"))


@dataclass
class Agreement:
    """The first votes of a round, or of one sampling arm in it."""

    round: Round
    arm: str = ""

    def __post_init__(self) -> None:
        if self.arm and self.arm not in self.arms:
            known = f" There are: {', '.join(self.arms)}." if self.arms else ""
            raise Refusal(f"The round “{self.round}” has no sampling arm “{self.arm[:80]}”.{known}")

    @cached_property
    def scheme(self) -> Scheme:
        return current_version(self.round.project_id).scheme

    @cached_property
    def arms(self) -> list[str]:
        return sorted(arm for arm, _ in summed(tallies(self.round, Kind.STATE), "arm"))

    def _tallies(self, kind: Tally.Kind) -> QuerySet[Tally]:
        return tallies(self.round, kind, self.arm)

    @cached_property
    def by_guideline(self) -> dict[int, Patterns]:
        return _patterns(summed(self._tallies(Kind.PATTERN), "major", "what"))

    @cached_property
    def patterns(self) -> Patterns:
        return [pattern for patterns in self.by_guideline.values() for pattern in patterns]

    def day(self, end: type[Min | Max]) -> int | None:
        """The first or last on which an item got its second vote or a later one, as an ordinal."""
        day: int | None = self._tallies(Kind.DAY_PATTERN).aggregate(day=end("major"))["day"]
        return day

    @cached_property
    def by_period(self) -> dict[tuple[date, date], Patterns]:
        """By first and last day. A long study is cut into weeks, or runs of weeks."""
        first, last = self.day(Min), self.day(Max)
        if first is None or last is None:
            return {}
        kind, width = Kind.DAY_PATTERN, 1
        if last - first >= MOST_PERIODS:
            first -= date.fromordinal(first).weekday()
            kind, width = Kind.WEEK_PATTERN, 7 * ((last - first) // (7 * MOST_PERIODS) + 1)
        rows = self._tallies(kind).annotate(start=(F("major") - first) / width * width + first)
        periods = _patterns(summed(rows, "start", "what"))
        return {(date.fromordinal(day), date.fromordinal(day + width - 1)): found for day, found in periods.items()}

    @cached_property
    def people(self) -> list[int]:
        """The annotators who share an item with someone, the most active first."""
        shared = dict(summed(self._tallies(Kind.PERSON), "major"))
        return sorted(shared, key=lambda person: (-shared[person], person))

    def items(self) -> QuerySet[Item]:
        return self.round.items.filter(arm=self.arm) if self.arm else self.round.items.all()

    def pair_labels(self, people: Sequence[int]) -> PairLabels:
        """For each two of these people, lower id first, how often they gave each two labels."""
        chosen = set(people)
        pairs: PairLabels = defaultdict(Counter)
        rows = self._tallies(Kind.PAIR).filter(major__in=chosen, minor__in=chosen)
        for one, other, what, items in summed(rows, "major", "minor", "what"):
            label, _, other_label = what.partition(" ")
            pairs[one, other][label, other_label] = items
        if summed(self._tallies(Kind.CROWD), "kind"):
            long = self.items().alias(size=Length("first_votes")).filter(size__gt=4 * MOST_PAIRED)
            for votes in map(votes_in, long.values_list("first_votes", flat=True)):
                if len(votes) > MOST_PAIRED:
                    for (one, label), (other, other_label) in combinations(
                        sorted(v for v in votes if v[0] in chosen), 2
                    ):
                        pairs[one, other][label, other_label] += 1
        return dict(sorted(pairs.items()))

    def trend(self, level: Level) -> list[Figures]:
        return [
            {"from": first, "to": last} | compare(level, patterns).brief()
            for (first, last), patterns in self.by_period.items()
        ]

    def guidelines(self, level: Level) -> list[Figures]:
        """Imported votes have no version."""
        return [
            {"guideline": number or None} | compare(level, patterns).brief()
            for number, patterns in self.by_guideline.items()
        ]


def _patterns(rows: list[tuple[Any, ...]]) -> dict[int, Patterns]:
    votes = {what: tuple(votes_in(what)) for what in {what for _, what, _ in rows}}  # written as first votes are
    grouped: dict[int, Patterns] = defaultdict(list)
    for key, what, items in sorted(rows):
        grouped[key].append((votes[what], items))
    return dict(grouped)


def pair_figures(level: Level, labels: PairLabels, library: bool = False) -> dict[tuple[int, int], Figures]:
    tables = {pair: figures.pair_table(level, counts)[1] for pair, counts in labels.items()}
    return {pair: figures.pair_figures(table, library) for pair, table in tables.items() if table.any()}


def pair_matrix(level: Level, labels: Counter[tuple[str, str]]) -> Figures:
    classes, table = figures.pair_table(level, labels)
    return {"classes": classes, "items": table.astype(int).tolist()}


def agreement_report(round: Round, arm: str = "", *, named: bool = False, people: int = MOST_PEOPLE) -> Figures:
    """All figures, as the API and the command give them. Pairs are those among the `people` most active."""
    with consistent_read():
        agreement = Agreement(round, arm)
        names = names_in(round.project_id, named)
        labels = agreement.pair_labels(agreement.people[:people])

        def describe(level: Level) -> Figures:
            comparison = compare(level, agreement.patterns)
            return comparison.summary() | {
                "classes": comparison.by_class(),
                "confusion": comparison.confusion(),
                "pairs": [
                    {"annotators": [names[one], names[other]]} | figures
                    for (one, other), figures in pair_figures(level, labels, library=True).items()
                ],
                "guidelines": agreement.guidelines(level),
                "trend": agreement.trend(level),
            }

        whole, *others = map(describe, other_levels(agreement.scheme))
        return {
            "round": round.name,
            "arm": arm or None,
            "annotators": len(agreement.people),
            "annotators_in_pairs": min(people, len(agreement.people)),
            "levels": [describe(level) for level in scheme_levels(agreement.scheme)],
            "whole_path": whole,
            "other_levels": others,
        }
