"""SQLite keeps no queue for its write lock.

A waiter sleeps for up to 100 ms at a time, so a job that writes batch after batch could keep a vote out for seconds.
Here a writer waits inside a turnstile, which the job must pass again for its next batch. The turnstile is the lock of
a second, empty database: that works on every system, and is many times quicker than a lock file managed in Python.
"""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

from tiebreak.sqlite.turns import give_way

POLL_MS = 1
LONGEST_KEPT = 10_000  # characters of SQL
TAKES_THE_LOCK = ("BEGIN", "INSERT", "UPDATE", "DELETE")

_one_poller = threading.Lock()  # the other threads of this process sleep until it is their turn


@lru_cache(maxsize=500)
def _with_question_marks(sql: str) -> str:
    return base.SQLiteCursorWrapper.convert_query(None, sql)  # type: ignore[arg-type]  # it needs no cursor


class Cursor(base.SQLiteCursorWrapper):
    def convert_query(self, query: str, *, param_names: Any = None) -> str:
        """Django's regular expression takes longer than most of a vote's queries."""
        if param_names is None and len(query) < LONGEST_KEPT:
            return _with_question_marks(query)
        return super().convert_query(query, param_names=param_names)


class DatabaseWrapper(base.DatabaseWrapper):
    _turnstile: sqlite3.Connection | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(self._in_turn)

    def create_cursor(self, name: Any = None) -> Cursor:
        cursor: Cursor = self.connection.cursor(factory=Cursor)
        return cursor

    def commit(self) -> None:
        give_way()  # while this one waits for the disk
        super().commit()

    def close(self) -> None:
        super().close()
        if self._turnstile:
            self._turnstile.close()
            self._turnstile = None

    def _in_turn(self, execute: Callable[..., Any], sql: str, params: Any, many: bool, context: Any) -> Any:
        if self.connection.in_transaction or many or not sql.startswith(TAKES_THE_LOCK):
            return execute(sql, params, many, context)
        patience = self.settings_dict["OPTIONS"]["timeout"]
        deadline = time.monotonic() + patience
        with _one_poller, self._enter_turnstile(deadline):
            self.connection.execute(f"PRAGMA busy_timeout={POLL_MS}")
            try:
                return _poll(lambda: execute(sql, params, many, context), deadline)
            finally:
                self.connection.execute(f"PRAGMA busy_timeout={patience * 1000}")

    @contextmanager
    def _enter_turnstile(self, deadline: float) -> Iterator[None]:
        with self.wrap_database_errors:
            if not self._turnstile:
                file = f"{self.settings_dict['NAME']}-turnstile"
                self._turnstile = sqlite3.connect(
                    file, timeout=POLL_MS / 1000, isolation_level=None, check_same_thread=False
                )
                _poll(partial(self._turnstile.execute, "PRAGMA journal_mode=MEMORY"), deadline)
            _poll(partial(self._turnstile.execute, "BEGIN IMMEDIATE"), deadline)
        try:
            yield
        finally:
            self._turnstile.rollback()


def _poll(attempt: Callable[[], Any], deadline: float) -> Any:
    while True:
        try:
            return attempt()
        except (OperationalError, sqlite3.OperationalError) as error:
            busy = getattr(error.__cause__ or error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            if not busy or time.monotonic() > deadline:
                raise
