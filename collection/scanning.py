"""Reading many posts quickly."""

import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import QuerySet

from collection.models import Post
from tiebreak.database import BATCH
from tiebreak.progress import Progress

PAGE = 4 * BATCH
NEWEST = 2**63 - 1
STRETCH = 20_000  # rows to a query
PATIENCE_S = 0.05  # then a page shows what it has, and asks for more


class Found(NamedTuple):
    ids: list[int]  # newest first
    before: int | None  # where to go on, unless the search reached the oldest row


def newest(
    rows: QuerySet[Any, tuple[Any, ...]], of: QuerySet[Any], count: int, before: int, fits: Callable[..., bool] = all
) -> Found:
    """Up to `count` of the `(pk, ...)` rows that fit. Where they are rare, it gives fewer rather than take long.

    `of` holds them all, and can be counted through by id at no cost.
    """
    found: list[int] = []
    deadline, most = time.monotonic() + PATIENCE_S, count + 1
    while True:
        edge = of.filter(pk__lt=before).order_by("-pk").values_list("pk", flat=True)[STRETCH:].first() or 0
        batch = list(rows.filter(pk__gt=edge, pk__lt=before).order_by("-pk")[:most])
        found += [row[0] for row in batch if fits(row)]
        if len(found) > count:
            return Found(found[:count], found[count - 1])
        before, most = batch[-1][0] if len(batch) == most else edge + 1, max(most, BATCH)
        if before == 1 or time.monotonic() > deadline:
            return Found(found, before if before > 1 else None)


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
