"""Helpers for work on very many posts."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import orjson
from django.db import connection
from django.db.models.expressions import RawSQL


def among(values: Iterable[int] | Iterable[str]) -> Any:
    """For `field__in=`. On a long list, Django spends longer preparing each value than SQLite does finding it."""
    listed: list[int | str] = list(values)
    if connection.vendor == "sqlite" and listed:
        return RawSQL("SELECT value FROM json_each(%s)", [orjson.dumps(listed).decode()])
    return listed


@contextmanager
def rare_collections() -> Iterator[None]:
    """Batches of small objects set off the cycle collector all the time, and it finds nothing in them."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
