"""What annotators may know of their own work.

Figures that move with every answer treat control posts like any other. Those that depend on other people's votes or on
known answers wait until the next day, or watching them would tell about the post just answered.
"""

from collections import Counter
from datetime import datetime
from statistics import median

from django.db.models import Exists, OuterRef, QuerySet, Value
from django.db.models.functions import Concat
from django.utils import timezone

from annotation.agreement.levels import scheme_levels
from annotation.models import Annotator, Item, Round, Vote
from annotation.quality.agreement import Figures
from annotation.quality.annotators import habits_in, study_votes
from annotation.queue.checks import Score
from annotation.queue.voting import reveal
from annotation.schemes.tree import Scheme

KEEP_S = 6 * 3600  # a large project's figures up to yesterday
CONTROL_BLOCK = 10  # control accuracy moves only this many posts at a time


def own_figures(person: Annotator, scheme: Scheme) -> Figures:
    midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    practice = Round.every.filter(project=person.project_id, kind=Round.Kind.PRACTICE)
    own = person.votes.filter(standing=True).exclude(item__in=Item.objects.filter(round__in=practice))
    votes = list(own.values_list("label", "seconds"))
    times = [seconds for _, seconds in votes if seconds is not None]
    closed = study_votes(list(person.project.rounds.order_by("pk"))).filter(
        item__state=Item.State.SETTLED, created_at__lt=midnight
    )
    earlier = habits_in(person.project, closed, scheme, scheme_levels(scheme)[0], KEEP_S).by_person.get(person.pk, {})
    return {
        "votes": len(votes),
        "today": own.filter(created_at__gte=midnight).count(),
        "median_seconds": median(times) if times else None,
        "labels": Counter(label for label, _ in votes),
        "control": _control_score(person, midnight),
    } | {name: earlier.get(name) for name in ("settled", "matched", "dawid_skene")}


def _control_score(person: Annotator, before: datetime) -> Score:
    rounds = Round.every.filter(project=person.project_id, kind=Round.Kind.CONTROL)
    controls = Item.objects.filter(round__in=rounds, withdrawn=False)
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
