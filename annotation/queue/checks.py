"""Practice and control items. They have known answers and no seats, so everyone can answer each one."""

from collections import Counter
from typing import NamedTuple, TypedDict

from django.db.models import Count, Exists, OuterRef, QuerySet

from annotation.models import Annotator, Assignment, Item, KnownAnswer, Round, Vote
from tiebreak.projects.models import Project


class Feedback(TypedDict):
    correct: bool
    label: str
    explanation: str


class Score(NamedTuple):
    right: int = 0
    answered: int = 0


def check_items(project: Project | int, kind: str) -> QuerySet[Item]:
    """The `practice` or `control` items. Only given the round's id can PostgreSQL tell that they are few."""
    return Item.objects.filter(round__in=list(Round.every.filter(project=project, kind=kind)))


def unseen_checks(annotator: Annotator, round: Round) -> QuerySet[Item]:
    """A control post that they have met in any round would give itself away. An abandoned one may come back."""
    own = Assignment.objects.filter(item=OuterRef("pk"), annotator=annotator)
    unseen = Item.objects.filter(~Exists(own.exclude(state=Assignment.State.EXPIRED)), round=round, withdrawn=False)
    # Nested, as with a join SQLite would read all of the annotator's assignments for each item.
    met_elsewhere = Item.objects.filter(Exists(own), post=OuterRef("post")).exclude(round=round)
    return unseen if round.is_practice else unseen.filter(~Exists(met_elsewhere))


def feedback(item: Item, label: str) -> Feedback | None:
    if not item.round.is_practice:
        return None
    return {"correct": item.known.accepts(label), "label": item.known.label, "explanation": item.known.explanation}


def scores(project: Project | int, kind: str) -> dict[int, Score]:
    """Each annotator's record on the `practice` or `control` items that are in use."""
    items = check_items(project, kind).filter(withdrawn=False)
    votes = Vote.objects.filter(item__in=items, standing=True).values_list("annotator", "label", "item__known__label")
    right: Counter[int] = Counter()
    answered: Counter[int] = Counter()
    for annotator, label, known, count in votes.annotate(Count("pk")):
        right[annotator] += count * KnownAnswer(label=known).accepts(label)
        answered[annotator] += count
    return {annotator: Score(right[annotator], count) for annotator, count in answered.items()}


def verdict(annotator: Annotator, practice: Round) -> str:
    """A skip is no mistake, but it takes answers to half of the posts to show anything."""
    right, answered = scores(practice.project_id, practice.kind).get(annotator.pk, Score())
    enough = 2 * answered >= practice.items.filter(withdrawn=False).count()
    passed = enough and 100 * right >= practice.percent * answered
    return Annotator.Practice.PASSED if passed else Annotator.Practice.FAILED
