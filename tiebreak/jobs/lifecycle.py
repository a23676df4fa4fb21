"""Starting, ending, cancelling and rescuing jobs."""

import logging
import os
import secrets
import time
from collections import Counter
from datetime import timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F
from django.db.models.functions import Now
from django.utils import timezone

from tiebreak.jobs.kinds import QUEUES, FanOut, kind_named
from tiebreak.jobs.machine import this_machine
from tiebreak.jobs.models import Job
from tiebreak.outages import outage_of
from tiebreak.projects.models import Project

log = logging.getLogger(__name__)

STALE_AFTER = timedelta(seconds=settings.JOB_SILENCE_S)
RING_AGAIN_AFTER = STALE_AFTER / 4
MOST_INTERRUPTIONS = 3  # a job that keeps killing its worker must not run for ever


def start_job(
    kind: str,
    project: Project,
    arguments: dict[str, Any],
    user: User | None = None,
    *,
    foreground: bool = False,
    parent: Job | None = None,
) -> Job:
    job = Job.objects.create(
        kind=kind,
        title=kind_named(kind).title,
        queue=kind_named(kind).queue,
        project=project,
        arguments=arguments,
        started_by=user,
        foreground=foreground,
        parent=parent,
        claim=new_claim() if foreground else "",
        heard_at=Now(),
    )
    _ring(job)
    return job


@transaction.atomic
def start_successor(row: Any, field: str, kind: str, project: Project, arguments: dict[str, Any], **marks: Any) -> None:
    """Start a job in the place of the one in the row's `field`, with the marks, unless someone has just done so."""
    last: Job | None = getattr(row, field)
    unchanged = type(row).objects.filter(pk=row.pk, **{field: last})
    if unchanged.select_for_update().exists():
        unchanged.update(**{field: start_job(kind, project, arguments)}, **marks)
        if last and not last.started_by_id:
            last.delete()  # or they would crowd people's own jobs out of the list


def new_claim() -> str:
    return f"{this_machine()} {os.getpid()} {secrets.token_hex(4)}"


def _ring(job: Job) -> None:
    if not job.foreground:
        transaction.on_commit(partial(_send, job.pk, job.queue))


def _send(job_id: int, queue: str) -> None:
    from tiebreak.jobs.broker import job_task  # Celery is slow to import, and most commands never ring

    try:
        job_task.apply_async((job_id,), queue=queue)
    except Exception as error:
        log.warning("The broker cannot be reached (%s); job %s will be offered again.", type(error).__name__, job_id)


def _requeue(job: Job, **changes: Any) -> None:
    if _as_loaded(job).update(state=Job.State.QUEUED, heard_at=Now(), **changes):
        _ring(job)


def _as_loaded(job: Job) -> Any:
    """The row, unless someone else has moved it on since it was read."""
    return Job.objects.filter(pk=job.pk, state=job.state, claim=job.claim)


def keep_result(job: Job, result: dict[str, Any]) -> None:
    """Call it in the transaction that does the deed. If the job runs again, `job.result` tells it that it is done."""
    Job.objects.filter(pk=job.pk).update(result=result)
    job.result = result


def done_before(job: Job, left: int) -> int:
    """How much a job did before it was interrupted, given how much is left to do."""
    if not job.result:
        keep_result(job, {"due": left})
    return max(int((job.result or {})["due"]) - left, 0)


@transaction.atomic
def fan_out(job: Job, plan: FanOut) -> None:
    changes = {"stage": job.stage + 1, "step": plan.step, "done": 0, "total": len(plan.pieces)}
    if _as_loaded(job).update(state=Job.State.WAITING, **changes):
        job = Job.objects.get(pk=job.pk)  # the caller's stays as it is, in case this must be tried again
        for arguments in [] if job.cancel_requested else plan.pieces:
            kind = arguments.get("kind", plan.kind)
            start_job(kind, job.project, arguments, job.started_by, foreground=job.foreground, parent=job)
        _resume_if_ready(job)


def end_job(job: Job, state: Job.State, **fields: Any) -> None:
    with transaction.atomic():
        # Locking the parent makes sure that of two pieces which end at once, one sees that it is the last.
        parent = Job.objects.select_for_update().filter(pk=job.parent_id).first() if job.parent_id else None
        if _as_loaded(job).update(state=state, finished_at=timezone.now(), heard_at=Now(), **fields) and parent:
            Job.objects.filter(pk=parent.pk).update(done=F("done") + 1)
            _resume_if_ready(parent)


def _resume_if_ready(job: Job) -> None:
    if job.state == Job.State.WAITING and not job.pieces.filter(state__in=Job.UNFINISHED).exists():
        _requeue(job)


def abandon_job(job: Job, state: Job.State, error: str = "") -> None:
    """Undo first: if the process dies half way, the job is still unfinished and the sweep comes back to it."""
    undo = kind_named(job.kind).undo
    try:
        if undo and _as_loaded(job).exists():
            undo(job)
    except Exception as fault:
        if outage_of(fault):
            raise
        log.exception("Job %s (%s) could not be undone", job.pk, job.kind)
        error = f"{error} What it had done could not be undone; the server's log has the details.".lstrip()
    end_job(job, state, error=error)


def interrupt_job(job: Job, cause: str) -> None:
    """Let it start again, unless this keeps happening."""
    if job.foreground or job.interruptions + 1 >= MOST_INTERRUPTIONS:
        abandon_job(job, Job.State.FAILED, cause)
    else:
        _requeue(job, interruptions=job.interruptions + 1, claim="")


def cancel_job(job: Job) -> None:
    """A running job stops at its next report of progress."""
    Job.objects.filter(pk=job.pk, state__in=Job.UNFINISHED).update(cancel_requested=True)
    for piece in job.pieces.filter(state__in=Job.UNFINISHED):
        cancel_job(piece)
    job.refresh_from_db()
    if job.state == Job.State.QUEUED:
        abandon_job(job, Job.State.CANCELLED)


def sweep(ring_all: bool = False, forgive_silence: bool = False) -> None:
    """Requeue the jobs whose worker died, and ring again where a message may be lost."""
    sweep_commands(forgive_silence)
    jobs = _unfinished(foreground=False)
    running = Counter(job.queue for job, _ in jobs if job.state == Job.State.RUNNING)
    for job, silence in jobs:
        if job.state == Job.State.RUNNING:
            if (silence > STALE_AFTER and not forgive_silence) or _process_is_gone(job.claim):
                interrupt_job(job, "Its worker kept stopping, perhaps for lack of memory.")
        elif job.state == Job.State.QUEUED:
            busy = running[job.queue] >= QUEUES[job.queue]
            if ring_all or silence > RING_AGAIN_AFTER * (10 if busy else 1):
                _requeue(job)


def sweep_commands(forgive_silence: bool = False) -> None:
    """Undo what killed commands left behind."""
    lately = Job.objects.filter(foreground=True, heard_at__gt=Now() - STALE_AFTER)

    def is_dead(job: Job, silence: timedelta) -> bool:
        if (gone := _process_is_gone(job.claim)) or silence <= STALE_AFTER or forgive_silence:
            return gone
        # A job that waits for its turn or its pieces is silent, so ask the others of its process.
        return not lately.filter(claim__startswith=job.claim.rpartition(" ")[0] + " ").exists()

    for job in [job for job, silence in _unfinished(foreground=True) if is_dead(job, silence)]:
        interrupt_job(job, "The command was interrupted.")


class Patrol:
    """Sweeps again and again. After a sleep or a lost database all jobs look silent, so they get time to speak up."""

    def __init__(self) -> None:
        self.swept_at, self.forgiving_until = time.time(), 0.0

    def sweep(self) -> None:
        half = STALE_AFTER.total_seconds() / 2
        if time.time() - self.swept_at > half:
            self.forgiving_until = time.time() + half
        sweep(forgive_silence=time.time() < self.forgiving_until)
        self.swept_at = time.time()


def _unfinished(foreground: bool) -> list[tuple[Job, timedelta]]:
    """Each with its silence by the database's clock, since machines' clocks differ."""
    jobs = Job.objects.filter(state__in=Job.UNFINISHED, foreground=foreground).annotate(now=Now())
    return [(job, job.now - job.heard_at) for job in jobs.order_by("pk")]


def hand_back(pids: set[int]) -> None:
    """Requeue the jobs of workers that were stopped on purpose, which is not the job's fault."""
    for job in Job.objects.filter(state=Job.State.RUNNING):
        if _local_pid(job.claim) in pids:
            _as_loaded(job).update(state=Job.State.QUEUED, claim="")


def _local_pid(claim: str) -> int | None:
    host, pid, _ = claim.rsplit(" ", 2)
    return int(pid) if host == this_machine() else None


def _process_is_gone(claim: str) -> bool:
    import psutil  # every command sweeps, and few find a job

    pid = _local_pid(claim)
    try:
        return pid is not None and psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
