"""What annotators may know of their own work.

Figures that move with every answer treat control posts like any other. Those that depend on other people's votes or on
known answers wait until the next day, or watching them would tell about the post just answered.
"""

from collections import Counter
from datetime import datetime, timedelta
from statistics import fmean

from django.db.models import Count, Exists, OuterRef, QuerySet, Value
from django.db.models.functions import Concat
from django.utils import timezone

from annotation.agreement.levels import scheme_levels
from annotation.kept import kept
from annotation.models import Annotator, Assignment, Item, Round, Vote
from annotation.models.queue import FOR_OWN_FIGURES
from annotation.quality.agreement import Figures
from annotation.quality.annotators import habits_in, study_votes
from annotation.queue.checks import Score, check_items
from annotation.queue.voting import reveal
from annotation.schemes.loading import scheme_of
from tiebreak.database import among, consistent_read
from tiebreak.projects.models import Project

KEEP = timedelta(hours=6)  # a large project's figures up to yesterday
CONTROL_BLOCK = 10  # control accuracy moves only this many posts at a time


def own_figures(person: Annotator) -> Figures:
    project, midnight = person.project, _midnight()
    earlier = kept(_until_yesterday, project, since=max(midnight, timezone.now() - KEEP)).figures or {}
    votes, today = person.votes.filter(FOR_OWN_FIGURES), person.assignments.filter(state=Assignment.State.VOTED)
    if practice := list(check_items(project, Round.Kind.PRACTICE).values_list("pk", flat=True)):
        votes, today = votes.exclude(item__in=among(practice)), today.exclude(item__in=among(practice))
    with consistent_read():
        labels = Counter(dict(votes.values_list("label").annotate(votes=Count("*"))))
        return {
            "votes": labels.total(),
            "today": today.filter(answered_at__gte=midnight).count(),
            "median_seconds": _median_seconds(votes, labels.total()),
            "labels": labels,
            "control": _control_score(person, midnight),
        } | {name: earlier.get(str(person.pk), {}).get(name) for name in ("settled", "matched", "dawid_skene")}


def _midnight() -> datetime:
    return timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)


def _until_yesterday(project: Project) -> dict[str, Figures]:
    scheme, votes = scheme_of(project), study_votes(list(project.rounds.order_by("pk")))
    closed = votes.filter(item__state=Item.State.SETTLED, created_at__lt=_midnight())
    return habits_in(closed, scheme, scheme_levels(scheme)[0])


def _median_seconds(votes: QuerySet[Vote], total: int) -> float | None:
    timed = total - votes.filter(seconds=None).count()
    times = votes.filter(seconds__isnull=False).order_by("seconds").values_list("seconds", flat=True)
    return fmean(each or 0 for each in times[(timed - 1) // 2 : timed // 2 + 1]) if timed else None


def _control_score(person: Annotator, before: datetime) -> Score:
    controls = check_items(person.project_id, Round.Kind.CONTROL).filter(withdrawn=False)
    votes = Vote.objects.filter(item__in=controls, annotator=person, standing=True).select_related("item__known")
    answers = [
        vote.item.known.accepts(vote.label) for vote in votes.filter(created_at__lt=before).order_by("created_at")
    ]
    counted = len(answers) - len(answers) % CONTROL_BLOCK
    return Score(sum(answers[:counted]), counted)


def outvoted(person: Annotator) -> QuerySet[Vote]:
    """Their votes that a settled item contradicts, newest first. Its post must be closed in every round."""
    undecided = Item.objects.filter(post=OuterRef("item__post")).exclude(state__in=["settled", "unusable"])
    votes = person.votes.filter(~Exists(undecided), standing=True, item__post__taken_down_at=None)
    paths = votes.alias(own=Concat("label", Value("/")), outcome=Concat("item__label", Value("/")))
    return (
        paths.filter(item__state=Item.State.SETTLED, item__label__gt="")
        .exclude(own__startswith=Concat("item__label", Value("/")))
        .exclude(outcome__startswith=Concat("label", Value("/")))
        .order_by("-pk")
    )


def show_outvoted(person: Annotator, votes: list[int]) -> list[Vote]:
    """Lock these votes first, and look again afterwards: an item may have reopened in between."""
    mine = Vote.objects.filter(pk__in=votes)
    shown = person.assignments.filter(item__in=mine.values("item"), outcome_shown=True).values("item")
    if unlocked := list(mine.exclude(item__in=shown).values_list("item", flat=True)):
        reveal(Item.objects.filter(pk__in=unlocked), person)
    return list(outvoted(person).filter(pk__in=votes).select_related("item__post"))
