"""Each annotator's figures. They come from the votes themselves."""

from collections.abc import Callable, Sequence

from django.db import connection
from django.db.models import Case, Q, QuerySet, Value, When
lazy import numpy as np

from annotation.agreement.levels import Level, level_named
from annotation.kept import Kept, afresh
from annotation.models import Item, Round, Vote
from annotation.quality.agreement import Figures, names_in
from annotation.queue import checks
from annotation.queue.enqueue import round_named
from annotation.schemes.loading import current_version
from annotation.schemes.tree import Scheme
from tiebreak.projects.models import Project
lazy from annotation.agreement import habits


def study_votes(rounds: Sequence[Round]) -> QuerySet[Vote]:
    return Vote.objects.filter(standing=True, item__round__in=rounds)


def habits_in(votes: QuerySet[Vote], scheme: Scheme, level: Level) -> dict[str, Figures]:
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
    found = habits.by_person(habits.Votes(list(places), *columns), level)
    return {str(person): figures for person, figures in found.items()}


def _habits(project: Project, rounds: list[int], level: str) -> dict[str, Figures]:
    scheme = current_version(project.pk).scheme
    return habits_in(study_votes(list(project.rounds.filter(pk__in=rounds))), scheme, level_named(scheme, level))


def annotators_in(project: Project, round: str, level: str, named: bool, get: Callable[..., Kept]) -> Kept:
    """For one round or all. Those with a warning come first, then the busiest."""
    rounds = [round_named(project, round)] if round else list(project.rounds.order_by("pk"))
    level_named(current_version(project.pk).scheme, level)  # refuses a bad one now, not in a job
    habits = get(_habits, project, [each.pk for each in rounds], level)
    scores = {kind: checks.scores(project, kind) for kind in (Round.Kind.CONTROL.value, Round.Kind.PRACTICE.value)}
    people: list[Figures] = [
        {"annotator": name}
        | habits.figures[str(person)]
        | {kind: found[person]._asdict() if person in found else None for kind, found in scores.items()}
        for person, name in sorted(names_in(project, named).items())
        if str(person) in (habits.figures or ())
    ]
    return habits._replace(figures=sorted(people, key=lambda person: (not person["warnings"], -person["votes"])))


def annotators_report(
    project: Project, round: str = "", level: str = "A", named: bool = False, get: Callable[..., Kept] = afresh
) -> Figures:
    people = annotators_in(project, round, level, named, get)
    return {"round": round or None, "level": level, "as_of": people.as_of, "annotators": people.figures}
