"""The rules for posts that a model picks. The model itself lives in `modeling.loop`."""

import random
from collections.abc import Sequence

from django.db import transaction

from annotation.models import Round
from annotation.queue.enqueue import enqueue
from annotation.schemes.loading import scheme_of
from collection.models import Post
from collection.sampling.plan import OFFENSIVE, UNCERTAIN
from collection.splits import TEST, TRAIN, assign_splits
from tiebreak.database import among, batches
from tiebreak.errors import Refusal
from tiebreak.projects.models import Project


def aim_of(project: Project, asked: str) -> str:
    """OFFENSIVE, UNCERTAIN or a path of the scheme, which may be asked for by its last answer."""
    paths, aim = scheme_of(project).answers, asked or OFFENSIVE
    if aim in (OFFENSIVE, UNCERTAIN, *paths):
        return aim
    fitting = [path for path in paths if f"/{path}".casefold().endswith(f"/{aim}".casefold())]
    if len(fitting) != 1:
        known = ", ".join(fitting or [OFFENSIVE, UNCERTAIN, *paths])
        raise Refusal(f"The model cannot aim at “{aim[:80]}”. Choose one of: {known}.")
    return fitting[0]


def outside_test(project: Project, posts: Sequence[int]) -> list[int]:
    """Send one batch of picks to the training split, unless they or their copies have a split already.

    Returns those that are not in the test split. Queue them in the same transaction.
    """
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)  # another draw may be giving a copy its split
    splits = assign_splits(project, posts, instead=TRAIN)
    return [post for post in posts if splits[post] != TEST]


def queue_model_picks(round: Round, posts: Sequence[int], arm: str) -> int:
    """Queue what a model found outside any draw: one post from each group that has none queued or in the test split."""
    project, count = round.project, 0
    for batch in batches(posts):
        with transaction.atomic():
            groups = dict(Post.objects.pool(project).filter(pk__in=among(batch)).values_list("group", "pk"))
            copies = project.posts.filter(group__in=among(groups))
            for barring in (copies.filter(split=TEST), copies.exclude(items=None)):
                for group in barring.values_list("group", flat=True):
                    groups.pop(group, None)
            picks = outside_test(project, sorted(groups.values()))
            count += enqueue(round, [(post, arm) for post in picks], random.Random())
    return count
