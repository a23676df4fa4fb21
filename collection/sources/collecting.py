"""One run of a source: read, filter, store, wait when the service says so, and stop when a manager does."""

import time
from contextlib import closing, suppress
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from collection.models import Source
from collection.sources.backoff import Backoff, odd_replies_as_setbacks
from collection.sources.client import CapReached, Client, Setback
from collection.sources.filters import Sieve
from collection.sources.kinds import client_for
from collection.sources.storing import save_batch
from tiebreak.errors import Refusal
from tiebreak.jobs.models import Job
from tiebreak.progress import Cancelled, Progress

LOOK_S = 0.5  # how often a run looks whether it is still wanted
LONGEST_WAIT_S = 20 * 60  # a longer one gives the worker's thread back
COMMAND_TRIES = 5  # someone is watching a command, so it does not retry for ever


class Stopped(Exception):
    """The run ends here, and the source's row says what happens next."""


class Run:
    def __init__(self, job: Job, progress: Progress) -> None:
        self.job, self.progress = job, progress
        self.source = Source.objects.select_related("project", "origin").get(job=job)
        self.row = Source.objects.filter(job=job, state=Source.State.ACTIVE, revision=self.source.revision)
        self.looked_at = 0.0

    def collect(self) -> None:
        with suppress(Stopped):
            try:
                client = client_for(self.source)
                try:
                    self._wait()
                    self._keep_reading(client, Sieve(self.source))
                finally:
                    self._tidy(client)
            except CapReached:
                self._note(f"It has reached its cap of {self.source.cap:,} posts. Raise the cap to collect more.")
                self._update(state=Source.State.DONE)
            except Refusal as refusal:
                self._note(str(refusal))
                self._update(state=Source.State.FAILED)
                raise

    def _tidy(self, client: Client) -> None:
        if Job.objects.filter(pk=self.job.pk, claim=self.job.claim).exists():  # or else another worker carries on
            with suppress(Refusal, Setback), odd_replies_as_setbacks():
                client.tidy()

    def _keep_reading(self, client: Client, sieve: Sieve) -> None:
        source, backoff = self.source, Backoff()
        if not source.began_at:
            # A timed run of a stream starts at the present; replaying the time between runs would defeat the schedule.
            self._update(began_at=timezone.now(), **({"cursor": {}} if self._timed() else {}))
        while True:
            try:
                with odd_replies_as_setbacks():
                    self._read(client, sieve)
            except Setback as setback:
                self._note(str(setback))
                seconds = backoff.after(setback)
                if self.job.foreground and (
                    sum(backoff.failures.values()) >= COMMAND_TRIES or seconds > LONGEST_WAIT_S
                ):
                    raise Refusal(str(setback)) from None
                self._wait(seconds)
                continue
            if source.mode == Source.Mode.CONTINUOUS:
                self._wait(client.poll_s)
            elif source.mode == Source.Mode.SCHEDULED:
                return self._update(due_at=self._began_plus(source.every), began_at=None)
            else:
                return self._update(state=Source.State.DONE)

    def _read(self, client: Client, sieve: Sieve) -> None:
        """Until the client has caught up, or a stream's time is over."""
        source = self.source
        if client.room < 1 and not source.billed:
            raise CapReached
        self.progress.title, self.progress.total = "Collecting", source.cap
        with closing(client.batches()) as batches:
            for batch in batches:
                save_batch(source, self.job, batch, sieve(batch.posts))
                self.progress.done = source.used
                if batch.warning:
                    self._note(batch.warning)
                if client.room < 1 and not source.billed:
                    raise CapReached
                if self._timed() and (batch.reached or timezone.now()) >= self._began_plus(source.listen):
                    return
                self._wait(batch.rest)

    def _timed(self) -> bool:
        return self.source.kind in Source.STREAMS and self.source.mode != Source.Mode.CONTINUOUS

    def _began_plus(self, minutes: float) -> datetime:
        return (self.source.began_at or timezone.now()) + timedelta(minutes=minutes)

    def _wait(self, seconds: float = 0) -> None:
        """The row records the wait, so that it holds across a restart."""
        if seconds > 0:
            self._update(due_at=timezone.now() + timedelta(seconds=seconds))
        while True:
            self._look()
            left = (self.source.due_at - timezone.now()).total_seconds() if self.source.due_at else 0
            if left <= 0:
                return
            if left > LONGEST_WAIT_S:
                raise Stopped
            time.sleep(min(left, LOOK_S))

    def _look(self) -> None:
        if self.progress.cancelled:
            raise Cancelled
        if time.monotonic() - self.looked_at >= LOOK_S:
            self.looked_at = time.monotonic()
            if not self.row.exists():
                raise Stopped

    def _note(self, message: str) -> None:
        if message not in self.progress.lines[-20:]:
            self.progress.lines = [*self.progress.lines[-99:], message]
        self._update(error=message, error_at=timezone.now())

    def _update(self, **values: Any) -> None:
        if not self.row.update(**values):
            raise Stopped
        for name, value in values.items():
            setattr(self.source, name, value)
