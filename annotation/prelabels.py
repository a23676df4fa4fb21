"""Where models hand their suggestions over. The queue shows each to one seat of an item."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet

from annotation.models import Item, Prelabel
from annotation.schemes.loading import scheme_of
from collection.models import Post
from tiebreak.database import batches
from tiebreak.projects.models import Project


def posts_to_prelabel(project: Project) -> QuerySet[Post]:
    """The posts for which someone may yet be shown a suggestion."""
    items = Item.objects.filter(round__in=project.rounds.all(), state=Item.State.OPEN, suggestion_seat__isnull=False)
    return Post.objects.pool(project).filter(pk__in=items.values("post"))


def set_prelabels(project: Project, suggestions: Iterable[tuple[int, str, float | None]], source: str) -> int:
    """Replace the project's pre-labels with these (post, label, confidence). Returns how many were stored.

    A label that is not a whole path of today's scheme is left out. `suggestions` must not hold a cursor open.
    """
    leaves, stored = set(scheme_of(project).leaves), 0
    for batch in batches(suggestions):
        rows = [
            Prelabel(post_id=post, label=label, confidence=confidence, source=source)
            for post, label, confidence in batch
            if label in leaves
        ]
        with transaction.atomic():
            Prelabel.objects.filter(post__in=[post for post, _, _ in batch]).delete()
            stored += len(Prelabel.objects.bulk_create(rows))
    stale = Prelabel.objects.filter(post__project=project).exclude(source=source)
    for posts in batches(list(stale.values_list("pk", flat=True))):
        Prelabel.objects.filter(pk__in=posts).delete()
    return stored
