"""Sending posts that match a filter to a round, to be labelled again."""

import random
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.models import Item, Round, Vote
from annotation.queue.enqueue import enqueue, round_named
from annotation.schemes.loading import scheme_of
from tiebreak.database import batches
from tiebreak.errors import Refusal
from tiebreak.progress import Progress


@dataclass(frozen=True)
class Filter:
    """Every part that is given must hold."""

    source: str = ""  # a round; with none, the filter looks at each post's gold label
    label: str = ""  # this path, or one below it
    any_vote: bool = False  # one vote with the label is enough
    guideline: int | None = None  # a first vote was cast under this version, and none under an older one
    settled_by: str = ""


def matching(target: Round, wanted: Filter) -> QuerySet[Item]:
    """The finished items that match, and whose posts the target can take."""
    project = target.project
    if wanted.source:
        items = Item.objects.filter(round=round_named(project, wanted.source))
    else:
        items = Item.objects.filter(round__in=project.rounds.all(), is_gold=True)
    if wanted.label:
        scheme = scheme_of(project)
        if wanted.label not in scheme.answers:
            raise Refusal(f"“{wanted.label}” is not a label of this scheme. Choose from {', '.join(scheme.answers)}.")
        named = Q(label__in=[path for path in scheme.answers if f"{path}/".startswith(f"{wanted.label}/")])
        voted = Exists(Vote.objects.filter(named, item=OuterRef("pk"), standing=True))
        items = items.filter(named | voted if wanted.any_vote else named)
    if wanted.guideline:
        items = items.filter(guideline=wanted.guideline)
    if wanted.settled_by:
        items = items.filter(settled_by=wanted.settled_by)
    barred = Item.objects.filter(Q(round=target) | ~Q(round__kind=Round.Kind.STUDY), post=OuterRef("post"))
    finished = (Item.State.SETTLED, Item.State.DISPUTED)
    return items.filter(~Exists(barred), state__in=finished, post__taken_down_at=None)


def send(target: Round, wanted: Filter, progress: Progress) -> int:
    """Each post keeps its sampling arm, and its gold label until the target gives it a new one."""
    arms = list(matching(target, wanted).order_by("pk").values_list("post", "arm"))
    progress.step("Queueing posts", len(arms))
    shuffle, sent = random.Random(f"{target.pk} {len(arms)}"), 0
    for batch in batches(arms):
        sent += enqueue(target, batch, shuffle)
        progress.advance(len(batch))
    return sent
