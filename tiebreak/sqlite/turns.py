"""Quick requests run one after another, which on SQLite is quicker than side by side.

Each call into SQLite hands Python's global lock to another thread, so threads that vote at once mostly wait for each
other, and the one with the write lock among them. A slow request loses its turn, and carries on beside the rest.
"""

import threading
import time
from collections.abc import Iterable
from contextvars import ContextVar
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

TURN_S = 0.02

_turn_over: ContextVar[threading.Event | None] = ContextVar("turn_over", default=None)


def give_way() -> None:
    """Let the next request begin."""
    if over := _turn_over.get():
        over.set()


class InTurns:
    def __init__(self, application: WSGIApplication) -> None:
        self.application = application
        self.line = threading.Lock()
        self.over, self.ends_at = threading.Event(), 0.0

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        with self.line:
            self.over.wait(self.ends_at - time.monotonic())
            self.over, self.ends_at = threading.Event(), time.monotonic() + TURN_S
            _turn_over.set(self.over)
        try:
            return self.application(environ, start_response)
        finally:
            give_way()
