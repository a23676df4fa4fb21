"""Reading many posts quickly."""

from collections.abc import Iterator
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from collection.models import Post
from tiebreak.database import BATCH
from tiebreak.progress import Progress

PAGE = 4 * BATCH


def scan(
    posts: QuerySet[Post], *fields: str, size: int = PAGE, progress: Progress | None = None
) -> Iterator[list[tuple[Any, ...]]]:
    """Pages of `(pk, *fields)` in the order of arrival. No cursor stays open between them."""
    after = 0
    while rows := list(posts.filter(pk__gt=after).order_by("pk").values_list("pk", *fields)[:size]):
        if not after and len(rows) == size and connection.vendor == "postgresql":
            # Unless it has heard of a fresh import, the planner sorts the whole project for every page.
            with connection.cursor() as cursor:
                cursor.execute("ANALYZE (SKIP_LOCKED) collection_post (id, project_id, origin_id, taken_down_at)")
        yield rows
        after = rows[-1][0]
        if progress:
            progress.advance(len(rows))
