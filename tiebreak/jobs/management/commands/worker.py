"""Run a worker for one queue. Plain `serve` starts those that it needs by itself."""

import logging
import os
import secrets
import signal
import threading
import warnings
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
lazy from celery import signals
lazy from celery.apps import worker
lazy from celery.exceptions import SecurityWarning
lazy from kombu.transport import sqlalchemy

from tiebreak.commands import TiebreakCommand
from tiebreak.errors import Refusal
from tiebreak.hosting.upgrading import applied_migrations
from tiebreak.jobs.kinds import QUEUES
from tiebreak.jobs.models import Job
from tiebreak.jobs.presence import leave, present
from tiebreak.jobs.sweeping import hand_back
lazy from tiebreak.jobs.broker import app

log = logging.getLogger(__name__)

POLL_S = 0.2  # how often an idle worker looks at the SQLite broker
GRACE_S = 2


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queue", choices=QUEUES)

    def run(self, **options: Any) -> None:
        if settings.BUCKET:
            if not settings.REDIS_URL and not settings.BROKER_FILE.exists():
                raise Refusal("A worker needs REDIS_URL, unless it shares the server's data folder.")
            default_storage.listdir("uploads")  # with wrong credentials, it would take jobs only to fail them

        warnings.simplefilter("ignore", SecurityWarning)  # it is about pickles, and messages hold only a number
        worker.safe_say = lambda *_, **__: None  # Ctrl-C needs no remark from each worker
        sqlalchemy.Transport.polling_interval = POLL_S  # as a transport option, it would be passed on to SQLAlchemy
        signals.setup_logging.connect(lambda **_: None, weak=False)  # Celery then leaves the log as it is
        signals.worker_shutting_down.connect(_stop_soon)
        signals.task_postrun.connect(_log_job)
        queue, threads = options["queue"], QUEUES[options["queue"]]
        with present(queue, _stop_if_outdated):
            app.Worker(
                queues=[queue],
                hostname=f"{queue}-{secrets.token_hex(3)}@%h",
                pool_cls="solo" if threads == 1 else "threads",
                concurrency=threads,
                quiet=True,
                without_gossip=True,
                without_mingle=True,
                without_heartbeat=True,
            ).start()


def _stop_soon(**_: Any) -> None:
    """Celery would wait for a job that may take hours. Handed back, it goes on at another worker."""

    def stop() -> None:
        try:
            leave()
            hand_back({os.getpid()})
        finally:
            os._exit(0)

    timer = threading.Timer(GRACE_S, stop)
    timer.daemon = True
    timer.start()


def _stop_if_outdated() -> None:
    """A worker on another machine is easily forgotten in an upgrade."""
    try:
        applied_migrations()
    except Refusal as refusal:
        log.error(str(refusal))
        os.kill(os.getpid(), signal.SIGTERM)


def _log_job(args: list[int], **_: Any) -> None:
    if log.isEnabledFor(logging.INFO):
        for job in Job.objects.filter(pk=args[0]).values_list("pk", "kind", "state"):
            log.info("Job %s (%s) is %s.", *job)
