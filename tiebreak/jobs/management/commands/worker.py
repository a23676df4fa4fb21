"""Run one more worker for a queue. `serve` starts one for each by itself."""

import secrets
import warnings
from argparse import ArgumentParser
from typing import Any

from tiebreak.commands import TiebreakCommand
from tiebreak.jobs.kinds import QUEUES

POLL_S = 0.2  # how often an idle worker looks at the SQLite broker


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queue", choices=QUEUES)

    def run(self, **options: Any) -> None:
        from celery.apps import worker
        from celery.exceptions import SecurityWarning
        from kombu.transport import sqlalchemy

        from tiebreak.jobs.broker import app

        warnings.simplefilter("ignore", SecurityWarning)  # it is about pickles, and messages hold only a number
        worker.safe_say = lambda *_, **__: None  # Ctrl-C needs no remark from each worker
        sqlalchemy.Transport.polling_interval = POLL_S  # as a transport option, it would be passed on to SQLAlchemy
        queue, threads = options["queue"], QUEUES[options["queue"]]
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
