"""Flagged posts go to the annotators, and their gold labels come back."""

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Left

from annotation.models import Item
from annotation.sampling.guided import queue_model_picks
from annotation.schemes.loading import scheme_of
from collection.models import Post, Split
from collection.sampling.plan import DETECTION
from modeling.detection.examples import LONGEST
from modeling.models import Detection, Flag
from tiebreak.database import BATCH
from tiebreak.projects.models import Project

MOST_LABELS = 4000  # the latest ones feed a detector
MOST_TO_SEND = 5000  # in one request


def offensive_labels(project: Project) -> set[str]:
    scheme = scheme_of(project)
    return set(filter(scheme.is_offensive, scheme.answers))


def flagged_items(project: Project) -> QuerySet[Item]:
    """Those that any of the project's detections has sent."""
    return Item.objects.filter(round__in=list(project.rounds.all()), arm=DETECTION, post__taken_down_at=None)


def feedback(project: Project) -> tuple[list[str], list[str]]:
    """The texts of the flagged posts that proved offensive, and of those that did not."""
    offensive = offensive_labels(project)
    gold = flagged_items(project).filter(is_gold=True).exclude(split=Split.TEST).order_by("-pk")
    rows = list(gold.values_list(Left("post__text", LONGEST), "label")[:MOST_LABELS])
    return [text for text, label in rows if label in offensive], [
        text for text, label in rows if label not in offensive
    ]


def sendable(detection: Detection) -> QuerySet[Flag]:
    """Neither the post nor a copy of it is queued, labelled or in the test split."""
    copies = Post.objects.filter(project=detection.project_id, group=OuterRef("post__group"))
    barring = copies.filter(Q(split=Split.TEST) | Exists(Item.objects.filter(post=OuterRef("pk"))))
    return detection.flags.filter(~Exists(barring), post__taken_down_at=None)


def send_flags(detection: Detection, count: int) -> int:
    """Queue the flags with the highest scores, and return how many there were."""
    sent = 0
    while sent < count:
        best = sendable(detection).order_by("-score", "pk").values_list("post", flat=True)[: min(count - sent, BATCH)]
        if not (queued := queue_model_picks(detection.round, list(best), DETECTION)):
            break
        sent += queued
    return sent


def top_up(detection: Detection) -> int:
    """Bring the flagged posts that wait for votes up to `send`, so that a busy source cannot swamp the queue."""
    waiting = flagged_items(detection.project).filter(round=detection.round, state=Item.State.OPEN)
    if not detection.source_id:
        waiting = waiting.filter(post__in=detection.flags.values("post"))
    return send_flags(detection, detection.send - waiting.count()) if detection.send else 0
