"""Leaving room for votes. SQLite keeps no queue for its write lock, so back-to-back transactions would starve them."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from django.db import connection
from django.utils import timezone

from annotation.models import Assignment

T = TypeVar("T")

RETRY_S = 0.03  # a writer that has waited for one batch tries again within this time


def taking_turns(batches: Iterable[T], rest: float = 0.5) -> Iterator[T]:
    """After each batch, rest for a share of its time; while people are labelling, long enough to let them in."""
    for batch in batches:
        start = time.monotonic()
        yield batch
        if connection.vendor == "sqlite":
            taken = time.monotonic() - start
            leases = Assignment.objects.filter(state=Assignment.State.OPEN, expires_at__gt=timezone.now())
            time.sleep(max(taken / 2, RETRY_S) if leases.exists() else taken * rest)
