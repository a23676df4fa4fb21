from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from collection.models import Post
from tiebreak.progress import Progress


def scan(
    posts: QuerySet[Post], *fields: str, size: int = 4096, progress: Progress | None = None
) -> Iterator[list[tuple[Any, ...]]]:
    """Pages of `(pk, *fields)` in the order of arrival. No cursor stays open between them."""
    after = 0
    while rows := list(posts.filter(pk__gt=after).order_by("pk").values_list("pk", *fields)[:size]):
        yield rows
        after = rows[-1][0]
        if progress:
            progress.advance(len(rows))
