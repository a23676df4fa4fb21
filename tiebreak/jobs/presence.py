"""Each server process keeps a row fresh, so that any machine can tell who is at work."""

import logging
import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

import psutil
from django.db import Error, connection
from django.db.models import F
from django.db.models.functions import Now

from tiebreak.discovery import modules_in
from tiebreak.errors import Refusal
from tiebreak.files import discard_stale_copies
from tiebreak.hosting.logs import log_everything
from tiebreak.jobs.machine import this_machine
from tiebreak.jobs.models import Process

log = logging.getLogger(__name__)

BEAT_S = 15
SILENT_AFTER = timedelta(seconds=3 * BEAT_S)
FORGOTTEN_AFTER = timedelta(hours=1)

_local_chores: list[Callable[[], None]] = []


def local_chore(function: Callable[[], None]) -> Callable[[], None]:
    """Register tidying of a machine's own data folder. Unlike a `chore`, every server process does it now and then."""
    _local_chores.append(function)
    return function


@contextmanager
def present(role: str, *chores: Callable[[], None]) -> Iterator[None]:
    """`role` is `server` (all in one), `web`, `scheduler` or a queue."""
    stop = threading.Event()

    def beat() -> None:
        while not stop.wait(BEAT_S):
            modules_in("jobs")
            for task in (lambda: _report(role), discard_stale_copies, *chores, *_local_chores):
                try:
                    task()
                except Exception as error:
                    log.warning("A periodic check failed (%s), and will be tried again.", error)
                    connection.close()

    log_everything()
    Process.objects.filter(heard_at__lt=Now() - FORGOTTEN_AFTER).delete()
    leave()  # a restarted container has its old process id
    _report(role)
    log.info("Started as %s.", role)
    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
        leave()


def _report(role: str) -> None:
    own = {"machine": this_machine(), "pid": os.getpid()}
    if not Process.objects.filter(**own).update(heard_at=Now()):
        Process.objects.create(**own, host=socket.gethostname()[:100], role=role, started_at=Now(), heard_at=Now())


def leave() -> None:
    with suppress(Error):
        Process.objects.filter(machine=this_machine(), pid=os.getpid()).delete()


def known_processes() -> list[tuple[Process, bool]]:
    """Each with whether it lives. Ages go by the database's clock, as those of machines differ."""
    rows = Process.objects.annotate(silence=Now() - F("heard_at")).order_by("role", "pk")
    here = this_machine()
    return [(row, row.silence < SILENT_AFTER and (row.machine != here or psutil.pid_exists(row.pid))) for row in rows]


def living_processes() -> list[Process]:
    return [process for process, lives in known_processes() if lives]


def has_worker(queue: str) -> bool:
    return any(process.role in (queue, "server") for process in living_processes())


def require_stopped() -> None:
    if running := living_processes():
        raise Refusal(f"Stop Tiebreak first, on every machine. Still running: {running[0]}.")
