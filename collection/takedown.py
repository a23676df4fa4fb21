"""Removing a post's text for good. Its id, labels and hashes remain. docs/takedown.md has the rules."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import F
from django.dispatch import Signal
from django.utils import timezone

from collection.models import Pick, Post, Removal, Takedown
from tiebreak.database import among, batches
lazy from collection.text.normalise import text_hash

# Sent with `post_ids`, and `asked_for` if by a manager, inside the transaction, so that the apps above can let go.
taken_down = Signal()
# Sent with `project` and `post_ids` by a job soon after, for slow work. The texts are gone by then.
scrubbing = Signal()

POSTS_AT_ONCE = 10  # each rebuilds a block of the search index, and votes wait meanwhile
DISTINCTIVE = 30  # characters; two people may well write the same shorter text
GONE = "[taken down]"


class Writing(NamedTuple):
    text_hash: int
    author: str


def mark_of(text: str, author: str) -> Writing:
    """What a copy must share: the text and, if that is short, the author."""
    return Writing(text_hash(text), author if len(text) < DISTINCTIVE else "")


def copy_test(marks: Iterable[tuple[int, str]]) -> Callable[[Writing], bool]:
    """Where either author is unknown, they may be the same."""
    authors = defaultdict(set)
    for hashed, author in marks:
        authors[hashed].add(author)
    return lambda post: (
        post.text_hash in authors and (not post.author or not authors[post.text_hash].isdisjoint(("", post.author)))
    )


def barred(project_id: int, posts: Iterable[tuple[str, Writing]]) -> set[str]:
    """The ids of those that would bring back a text or an author. `posts` is read only if there was a takedown."""
    removals = Removal.objects.filter(project=project_id)
    if not removals.exists():
        return set()
    posts = list(posts)
    alike = removals.filter(text_hash__in=among(post.text_hash for _, post in posts))
    is_copy = copy_test(alike.values_list("text_hash", "only_by"))
    by_author = Takedown.objects.filter(project=project_id, authors__isnull=False)
    authors = {author for listed in by_author.values_list("authors", flat=True) for author in listed or ()}
    return {key for key, post in posts if post.author in authors or is_copy(post)}


def take_down(post_ids: Iterable[int], takedown: Takedown | None = None) -> int:
    """Returns how many of these posts were still up. `post_ids` must not hold a cursor open."""
    return sum(_take_down_batch(batch, takedown) for batch in batches(post_ids, POSTS_AT_ONCE))


@transaction.atomic
def _take_down_batch(post_ids: list[int], takedown: Takedown | None) -> int:
    # First, because everyone locks items before their posts.
    taken_down.send(Post, post_ids=post_ids, asked_for=bool(takedown))
    Pick.objects.filter(post__in=post_ids).update(terms=None)  # they quote the text
    standing = Post.objects.filter(pk__in=post_ids, taken_down_at=None)
    posts = list(standing.select_for_update(no_key=True).order_by("pk").values_list("pk", "project", "text", "author"))
    Removal.objects.bulk_create(
        Removal(post_id=pk, project_id=project, takedown=takedown, text_hash=mark.text_hash, only_by=mark.author)
        for pk, project, text, author in posts
        for mark in [mark_of(text, author)]
    )
    standing.update(text="", metadata=None, taken_down_at=timezone.now())
    if takedown:
        Takedown.objects.filter(pk=takedown.pk).update(count=F("count") + len(posts))
    return len(posts)


def reworded(value: Any, change: Callable[[str], str]) -> Any:
    """A JSON value, with `change` applied to each of its strings."""
    if isinstance(value, dict):
        return {change(key): reworded(inner, change) for key, inner in value.items()}
    if isinstance(value, list):
        return [reworded(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value


def without_quotations(value: Any, texts: Iterable[str]) -> Any:
    """A short text is left, as it may be just a word of ours."""
    for text in texts:
        if len(text) >= DISTINCTIVE:
            value = reworded(value, lambda string, text=text: string.replace(text, GONE))  # type: ignore[misc]
    return value
