"""Running a job, in a worker or in a command."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import DatabaseError, connection
from django.utils import timezone

from tiebreak.errors import Refusal
from tiebreak.jobs.kinds import FanOut, kind_named
from tiebreak.jobs.lifecycle import abandon_job, cancel_job, end_job, fan_out, new_claim, start_job, sweep
from tiebreak.jobs.models import Job
from tiebreak.progress import Cancelled, Progress, on_terminal
from tiebreak.projects.audit import acting_for
from tiebreak.projects.models import Project

log = logging.getLogger(__name__)

HEARTBEAT_S = 0.5
QUIET_HEARTBEAT_S = 10  # a job with no news need not write twice a second
LOG_LINES = 500


def run_job(job_id: int, progress: Progress | None = None) -> None:
    """Claim the job and run it. Of several deliveries, one wins."""
    claim = new_claim()
    queued = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
    if not queued.update(state=Job.State.RUNNING, claim=claim, heard_at=timezone.now()):
        return
    job = Job.objects.select_related("project").get(pk=job_id)
    progress = progress or Progress()
    progress.lines = job.log.splitlines()
    progress.cancelled = job.cancel_requested
    try:
        with _heartbeat(job, progress), acting_for(job):
            progress.check()
            result = kind_named(job.kind).run(job, progress)
    except Cancelled:
        abandon_job(job, Job.State.CANCELLED)
    except KeyboardInterrupt:
        if job.foreground:
            abandon_job(job, Job.State.CANCELLED)
        raise
    except Refusal as refusal:
        abandon_job(job, Job.State.FAILED, str(refusal))
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or type(error).__name__
        abandon_job(job, Job.State.FAILED, cause)
    except Exception as error:
        log.exception("Job %s (%s) failed", job.pk, job.kind)
        abandon_job(job, Job.State.FAILED, f"An unexpected {type(error).__name__}; the server's log has the details.")
    else:
        if isinstance(result, FanOut):
            fan_out(job, result)
        else:
            end_job(job, Job.State.DONE, result=result)


@contextmanager
def _heartbeat(job: Job, progress: Progress) -> Iterator[None]:
    """Publish progress and look for a cancel from a second connection, outside the work's own transactions."""
    held = Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, claim=job.claim)
    stop = threading.Event()

    def news() -> dict[str, Any]:
        lines = "\n".join(progress.lines[-LOG_LINES:])
        return {"step": progress.title[:200], "done": progress.done, "total": progress.total, "log": lines}

    def beat() -> None:
        told, told_at = None, 0.0
        while not stop.wait(HEARTBEAT_S):
            try:
                if not held.filter(cancel_requested=False).exists():
                    progress.cancelled = True
                if news() != told or time.monotonic() - told_at > QUIET_HEARTBEAT_S:
                    told, told_at = news(), time.monotonic()
                    held.update(heard_at=timezone.now(), **told)
            except DatabaseError:
                connection.close()  # the next beat connects anew
        connection.close()

    if connection.in_atomic_block:
        stop.set()  # no other connection can see a job whose row is not committed
    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
        with suppress(DatabaseError):
            held.update(**news())


def run_here(kind: str, project: Project, arguments: dict[str, Any]) -> dict[str, Any]:
    """Run a job and its pieces in this process with a progress bar, and return its result."""
    sweep()  # with no server up, nobody else tidies up after an interrupted command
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
