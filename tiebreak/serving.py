"""Supervises the web server and the workers. They stay in this process group, so that one kill ends them all."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess

import psutil
from django.conf import settings
from django.db import DatabaseError, connection
lazy from sqlalchemy.exc import IntegrityError

from tiebreak.errors import Refusal
from tiebreak.hosting.upgrading import discard_copies
from tiebreak.jobs.kinds import chores
from tiebreak.jobs.models import Job
from tiebreak.jobs.presence import present
from tiebreak.jobs.sweeping import Patrol, hand_back, sweep
from tiebreak.webserver import WebServer
lazy from tiebreak.jobs.broker import app

log = logging.getLogger(__name__)

TICK_S = 2
GLANCE_S = 0.25  # how soon the first job of a queue is noticed
GRACE_S = 3


class Server:
    """Runs the web server, the scheduler, or both. With both, it also starts a queue's worker once that has a job."""

    def __init__(self, web: WebServer | None, schedules: bool) -> None:
        self.web, self.schedules = web, schedules
        self.runs_workers = bool(web) and schedules
        self.web_process: BaseProcess | None = None
        self.workers: dict[str, subprocess.Popen[bytes]] = {}
        self.patrol = Patrol()
        self.stopping = threading.Event()

    def run(self, on_ready: Callable[[], None]) -> None:
        os.environ["TIEBREAK_HOME"] = str(settings.HOME)
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            if (number := getattr(signal, name, None)) and (name != "SIGHUP" or not signal.getsignal(number)):
                signal.signal(number, lambda *_: self.stopping.set())  # `nohup` has set SIGHUP aside already
        try:
            if not self.web or self._start_web(self.web):
                role = "server" if self.runs_workers else "web" if self.web else "scheduler"
                with present(role, discard_copies):  # only now, as it starts a thread
                    on_ready()
                    self._supervise()
        finally:
            self._stop()

    def _start_web(self, web: WebServer) -> bool:
        self.web_process = web.start(untouched=not settings.DEMO)
        while not self.stopping.wait(0.02):
            if not self.web_process.is_alive():
                raise Refusal("The web server did not start; its message is above.")
            if web.answers():
                return True
        return False

    def _supervise(self) -> None:
        if self.schedules:
            _attempt(sweep, ring_all=True, forgive_silence=True)
        ticked_at = time.time()
        while not self.stopping.wait(GLANCE_S):
            if self.runs_workers:
                _attempt(self._start_needed_workers)
            waited = time.time() - ticked_at
            if not 0 <= waited < TICK_S:
                self._tick()
                ticked_at = time.time()

    def _tick(self) -> None:
        if self.web and self.web_process and not self.web_process.is_alive():
            log.warning("The web server ended with status %s, and is started again.", self.web_process.exitcode)
            self.web_process = self.web.start(untouched=False)
        for queue, worker in list(self.workers.items()):
            if worker.poll() is not None:
                log.warning("The %s worker ended with status %s; a job will start another.", queue, worker.returncode)
                del self.workers[queue]
        if self.schedules:
            for task in (self.patrol.sweep, *chores()):
                _attempt(task)

    def _start_needed_workers(self) -> None:
        waiting: set[str] = set()
        with suppress(DatabaseError):  # the sweep reports it, and connects anew
            waiting = set(Job.objects.filter(state=Job.State.QUEUED, foreground=False).values_list("queue", flat=True))
        for queue in waiting - self.workers.keys():
            _attempt(_clear_broker, queue=queue)
            # Not the user's folder, whose own modules could shadow ours. A checkout need not be installed.
            folder = settings.HOME if settings.ASSETS == settings.PACKAGE else settings.ASSETS
            self.workers[queue] = subprocess.Popen(
                [sys.executable, "-m", "tiebreak", "worker", queue],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=sys.stderr,
            )
            sweep(ring_all=True, forgive_silence=True)

    def _stop(self) -> None:
        family = psutil.Process().children(recursive=True)
        for child in filter(None, (self.web_process, *self.workers.values())):
            child.terminate()
        for survivor in psutil.wait_procs(family, timeout=GRACE_S)[1]:
            with suppress(psutil.NoSuchProcess):
                survivor.kill()
        psutil.wait_procs(family, timeout=GRACE_S)
        if self.workers:
            hand_back({process.pid for process in family})


def _attempt(task: Callable[..., None], **arguments: object) -> None:
    try:
        task(**arguments)
    except Exception:
        log.exception("%s failed, and will be tried again.", task.__name__)
        connection.close()


def _clear_broker(queue: str) -> None:
    """Create the SQLite broker's tables before the workers race to, and clear old messages, which it keeps."""
    if not settings.REDIS_URL:
        with app.connection_for_write() as broker, suppress(IntegrityError):  # a page has just made this queue
            broker.default_channel.queue_declare(queue)
            broker.default_channel.queue_purge(queue)
