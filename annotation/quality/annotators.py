"""Each annotator's figures. They come from the votes themselves, so a large project's are kept for a while."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from django.core.cache import cache
from django.db import connection
from django.db.models import Case, Q, QuerySet, Value, When
from django.utils import timezone
from xxhash import xxh3_64_hexdigest

from annotation.agreement.levels import Level, level_named
from annotation.models import Item, Round, Vote
from annotation.quality.agreement import Figures, names_in
from annotation.queue import checks
from annotation.queue.enqueue import round_named
from annotation.schemes.loading import current_version
from annotation.schemes.tree import Scheme
from tiebreak.projects.models import Project

MOST_LIVE_VOTES = 100_000  # up to here, every visit works the figures out afresh


class Habits(NamedTuple):
    as_of: datetime
    by_person: dict[int, Figures]


def study_votes(rounds: Sequence[Round]) -> QuerySet[Vote]:
    return Vote.objects.filter(standing=True, item__round__in=rounds)


def habits_in(project: Project, votes: QuerySet[Vote], scheme: Scheme, level: Level, keep_s: int = 120) -> Habits:
    key = xxh3_64_hexdigest(repr((project.salt, votes.query.sql_with_params(), scheme.data, level.name)).encode())
    habits: Habits | None = cache.get(f"habits-{key}")
    if habits is None:
        habits = Habits(timezone.now(), _work_out(votes, scheme, level))
        if sum(person["votes"] for person in habits.by_person.values()) > MOST_LIVE_VOTES:
            cache.set(f"habits-{key}", habits, keep_s)
    return habits


def _work_out(votes: QuerySet[Vote], scheme: Scheme, level: Level) -> dict[int, Figures]:
    import numpy as np

    from annotation.agreement import habits

    compared = Q(item__state=Item.State.SETTLED) & ~Q(item__settled_by="single")  # a lone vote is its own outcome
    outcome = Case(When(compared, then="item__label"), default=Value(""))
    query = votes.order_by("created_at", "pk").values_list("item", "annotator", "label", outcome, "seconds").query
    places = {name: place for place, name in enumerate(scheme.answers)}
    shape = np.dtype([("item", int), ("person", int), ("label", int), ("outcome", int), ("seconds", float)])
    with connection.cursor() as cursor:
        cursor.execute(*query.sql_with_params())
        rows = np.fromiter(
            (
                (item, person, places[label], places.get(outcome, -1), seconds)
                for item, person, label, outcome, seconds in cursor
                if label in places  # all are, except while a new scheme is being applied
            ),
            shape,
        )
    columns = (np.ascontiguousarray(rows[name]) for name in shape.names or ())
    return habits.by_person(habits.Votes(list(places), *columns), level)


def annotators_report(project: Project, round: str = "", level: str = "A", named: bool = False) -> Figures:
    """For one round or all. Those with a warning come first, then the busiest."""
    rounds = [round_named(project, round)] if round else list(project.rounds.order_by("pk"))
    scheme = current_version(project.pk).scheme
    habits = habits_in(project, study_votes(rounds), scheme, level_named(scheme, level))
    scores = {kind: checks.scores(project, kind) for kind in (Round.Kind.CONTROL.value, Round.Kind.PRACTICE.value)}
    people: list[Figures] = [
        {"annotator": name}
        | habits.by_person[person]
        | {kind: found[person]._asdict() if person in found else None for kind, found in scores.items()}
        for person, name in sorted(names_in(project, named).items())
        if person in habits.by_person
    ]
    people.sort(key=lambda person: (not person["warnings"], -person["votes"]))
    return {"round": round or None, "level": level, "as_of": habits.as_of, "annotators": people}
