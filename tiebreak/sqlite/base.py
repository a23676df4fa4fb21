"""SQLite keeps no queue for its write lock.

A waiter sleeps for up to 100 ms at a time, so a job that writes batch after batch could keep a vote out for seconds.
Here a writer waits inside a turnstile, which the job must pass again for its next batch.
"""

import sqlite3
import threading
import time
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

if TYPE_CHECKING:
    from filelock import BaseFileLock

POLL_MS = 1
TAKES_THE_LOCK = ("BEGIN", "INSERT", "UPDATE", "DELETE")

_one_poller = threading.Lock()  # the other threads of this process sleep until it is their turn


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(self._in_turn)

    @cached_property
    def _turnstile(self) -> "BaseFileLock":
        from filelock import FileLock  # a command that only reads need not import it

        return FileLock(f"{self.settings_dict['NAME']}-turnstile")

    def _in_turn(self, execute: Callable[..., Any], sql: str, params: Any, many: bool, context: Any) -> Any:
        if self.connection.in_transaction or many or not sql.startswith(TAKES_THE_LOCK):
            return execute(sql, params, many, context)
        patience = self.settings_dict["OPTIONS"]["timeout"]
        deadline = time.monotonic() + patience
        with _one_poller, self._turnstile.acquire(patience, POLL_MS / 1000):
            self.connection.execute(f"PRAGMA busy_timeout={POLL_MS}")
            try:
                while True:
                    try:
                        return execute(sql, params, many, context)
                    except OperationalError as error:
                        busy = getattr(error.__cause__, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
                        if not busy or time.monotonic() > deadline:
                            raise
            finally:
                self.connection.execute(f"PRAGMA busy_timeout={patience * 1000}")
