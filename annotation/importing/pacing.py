"""Leaving room for votes. SQLite keeps no queue for its write lock, so back-to-back transactions would starve them."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from django.db import connection
from django.utils import timezone

from annotation.models import Assignment

T = TypeVar("T")

SHARED_WORK, LONE_WORK = 3000, 20_000
RETRY_S = 0.03  # a writer that has waited for one batch tries again within this time


def _people_are_labelling() -> bool:
    return Assignment.objects.filter(state=Assignment.State.OPEN, expires_at__gt=timezone.now()).exists()


def batch_work() -> int:
    """How many plain posts to store at once. Each commit rewrites much of the indexes, so large batches are quicker."""
    return SHARED_WORK if _people_are_labelling() else LONE_WORK


def taking_turns(batches: Iterable[T], rest: float = 0.5) -> Iterator[T]:
    """After each batch, rest for a share of its time; while people are labelling, long enough to let them in."""
    for batch in batches:
        start = time.monotonic()
        yield batch
        if connection.vendor == "sqlite":
            taken = time.monotonic() - start
            time.sleep(max(taken / 2, RETRY_S) if _people_are_labelling() else taken * rest)
