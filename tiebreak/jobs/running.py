"""Running a job, in a worker or in a command."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.db.models.functions import Now

from tiebreak.errors import Refusal
from tiebreak.jobs.kinds import FanOut, kind_named
from tiebreak.jobs.lifecycle import abandon_job, cancel_job, end_job, fan_out, interrupt_job, new_claim, start_job
from tiebreak.jobs.models import Job
from tiebreak.outages import DISK_FULL, NO_DATABASE, outage_of
from tiebreak.progress import Cancelled, Progress, on_terminal
from tiebreak.projects.audit import acting_for
from tiebreak.projects.models import Project

log = logging.getLogger(__name__)

HEARTBEAT_S = 0.5
QUIET_HEARTBEAT_S = settings.JOB_SILENCE_S / 12  # a job with no news need not write twice a second
LOG_LINES = 500


def run_job(job_id: int, progress: Progress | None = None) -> None:
    """Claim the job and run it. Of several deliveries, one wins. A command brings its own `progress`."""
    patiently = partial(_outlasting_outages, for_ever=progress is None)
    if not (job := patiently(partial(_claim, job_id, new_claim()))):
        return
    progress = progress or Progress()
    progress.lines = job.log.splitlines()
    progress.cancelled = job.cancel_requested
    with acting_for(job), _heartbeat(job, progress) as publish:
        record_outcome = _attempt(job, progress)
        with suppress(DatabaseError, OSError):
            publish()
        patiently(record_outcome)


def _claim(job_id: int, claim: str) -> Job | None:
    row = Job.objects.filter(pk=job_id)
    row.filter(state=Job.State.QUEUED).update(state=Job.State.RUNNING, claim=claim, heard_at=Now())
    return row.filter(claim=claim).select_related("project").first()


def _attempt(job: Job, progress: Progress) -> Callable[[], None]:
    """Do the work, and return what records its outcome."""
    try:
        progress.check()
        if job.stage and job.pieces.filter(error=DISK_FULL).exists():
            raise Refusal(DISK_FULL)  # or it would pass off what the other pieces did as the whole
        result = kind_named(job.kind).run(job, progress)
    except Cancelled:
        return partial(abandon_job, job, Job.State.CANCELLED)
    except KeyboardInterrupt:
        if job.foreground:
            abandon_job(job, Job.State.CANCELLED)
        raise
    except Exception as error:
        if outage_of(error) == NO_DATABASE:
            return partial(interrupt_job, job, "It lost its connection to the database.")
        return partial(abandon_job, job, Job.State.FAILED, outage_of(error) or _explain(job, error))
    return partial(fan_out, job, result) if isinstance(result, FanOut) else partial(_succeed, job, result)


def _explain(job: Job, error: Exception) -> str:
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror or type(error).__name__
    log.exception("Job %s (%s) failed", job.pk, job.kind)
    return f"An unexpected {type(error).__name__}; the server's log has the details."


def _succeed(job: Job, result: dict[str, Any]) -> None:
    if job.foreground:
        result.pop("url", None)
    end_job(job, Job.State.DONE, result=result)
    if job.afterwards and Job.objects.filter(pk=job.pk, state=Job.State.DONE).exists():
        for action in job.afterwards:
            action()


def _outlasting_outages[T](action: Callable[[], T], for_ever: bool) -> T:
    """A worker waits until the database takes writes again. A command tries one new connection."""
    tries = 0
    while True:
        try:
            return action()
        except Exception as error:
            if not outage_of(error) or (tries and not for_ever):
                raise
            if tries == 1:
                log.warning("%s This worker waits.", outage_of(error))
            connection.close()
            time.sleep(min(tries * HEARTBEAT_S, QUIET_HEARTBEAT_S))
            tries += 1


@contextmanager
def _heartbeat(job: Job, progress: Progress) -> Iterator[Callable[[], None]]:
    """Publish progress and look for a cancel from a second connection, outside the work's own transactions."""
    held = Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, claim=job.claim)
    stop, telling = threading.Event(), threading.Lock()

    def news() -> dict[str, Any]:
        lines = "\n".join(progress.lines[-LOG_LINES:])
        return {"step": progress.title[:200], "done": progress.done, "total": progress.total, "log": lines}

    def publish() -> None:
        with telling:  # older news must not arrive last
            held.update(heard_at=Now(), **news())

    def beat() -> None:
        told, told_at = None, 0.0
        while not stop.wait(HEARTBEAT_S):
            try:
                if not held.filter(cancel_requested=False).exists():
                    progress.cancelled = True
                if (latest := news()) != told or time.monotonic() - told_at > QUIET_HEARTBEAT_S:
                    publish()
                    told, told_at = latest, time.monotonic()
            except DatabaseError, OSError:
                connection.close()  # the next beat connects anew
        connection.close()

    if connection.in_atomic_block:
        stop.set()  # no other connection can see a job whose row is not committed
    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield publish
    finally:
        stop.set()
        thread.join()


def run_here(kind: str, project: Project, arguments: dict[str, Any]) -> dict[str, Any]:
    """Run a job and its pieces in this process with a progress bar, and return its result."""
    return finish_here(start_job(kind, project, arguments, foreground=True))


def finish_here(job: Job) -> dict[str, Any]:
    """As `run_here`, for a job that was started with `foreground=True`."""
    try:
        _drive(job)
    except KeyboardInterrupt:
        cancel_job(job)
        raise
    if job.state == Job.State.CANCELLED:
        raise Cancelled
    if job.state == Job.State.FAILED:
        raise Refusal(job.error)
    return dict(job.result or {})


def _drive(job: Job, prefix: str = "") -> None:
    while not job.finished:
        with on_terminal(prefix=prefix) as progress:
            run_job(job.pk, progress)
        job.refresh_from_db()
        pieces = list(job.pieces.filter(state=Job.State.QUEUED).order_by("pk"))
        for number, piece in enumerate(pieces, 1):
            _drive(piece, f"{job.step} {number}/{len(pieces)}: ")
        job.refresh_from_db()
