"""Removing a post's text for good. Its id, labels and the time of the takedown remain."""

from collections.abc import Iterable

from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone

from collection.models import Pick, Post
from tiebreak.database import batches

taken_down = Signal()  # sent with `post_ids`, inside the transaction, so that the apps above can let go of them

POSTS_AT_ONCE = 100  # closing an item costs far more than adding a post


def take_down(post_ids: Iterable[int]) -> int:
    """Returns how many of these posts were still up. `post_ids` must not hold a cursor open."""
    count = 0
    for batch in batches(post_ids, POSTS_AT_ONCE):
        with transaction.atomic():
            taken_down.send(Post, post_ids=batch)  # first, because everyone locks items before their posts
            Pick.objects.filter(post__in=batch).update(terms=None)  # they quote the text
            standing = Post.objects.filter(pk__in=batch, taken_down_at=None)
            count += standing.update(text="", metadata=None, taken_down_at=timezone.now())
    return count
