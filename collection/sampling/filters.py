"""Which posts a plan's filters let through."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Q, QuerySet
from django.db.models.functions import Length

from collection.models import Post
from collection.sampling.plan import Plan, day
from collection.scanning import PAGE, scan
from tiebreak.progress import Progress
lazy from collection.text.languages import language_of, primary


def passing(
    posts: QuerySet[Post], plan: Plan, *fields: str, progress: Progress, size: int = PAGE
) -> Iterator[list[tuple[Any, ...]]]:
    """Pages of `(pk, *fields)`."""
    conditions = {
        "origin__in": plan.sources or None,
        "posted_at__date__gte": day(plan.since),
        "posted_at__date__lte": day(plan.until),
        "length__gte": plan.min_length,
        "length__lte": plan.max_length,
    }
    posts = posts.alias(length=Length("text")).filter(
        Q(**{lookup: value for lookup, value in conditions.items() if value is not None})
    )
    if not plan.languages:
        yield from scan(posts, *fields, size=size, progress=progress)
        return
    wanted = set(map(primary, plan.languages)) - {""}
    for rows in scan(posts, *fields, "language", "text", progress=progress):
        yield [row[:-2] for row in rows if language_of(row[-1], row[-2]) in wanted]
