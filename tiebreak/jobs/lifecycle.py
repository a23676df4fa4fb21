"""Starting, ending, cancelling and rescuing jobs."""

import logging
import os
import secrets
import socket
from datetime import timedelta
from functools import partial
from typing import Any

import psutil
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from tiebreak.jobs.kinds import FanOut, kind_named
from tiebreak.jobs.models import Job
from tiebreak.projects.models import Project

log = logging.getLogger(__name__)

STALE_AFTER = timedelta(minutes=2)
RING_AGAIN_AFTER = timedelta(seconds=30)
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
        heard_at=timezone.now(),
    )
    _ring(job)
    return job


def new_claim() -> str:
    return f"{socket.gethostname()} {os.getpid()} {secrets.token_hex(4)}"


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
    if _as_loaded(job).update(state=Job.State.QUEUED, heard_at=timezone.now(), **changes):
        _ring(job)


def _as_loaded(job: Job) -> Any:
    """The row, unless someone else has moved it on since it was read."""
    return Job.objects.filter(pk=job.pk, state=job.state, claim=job.claim)


@transaction.atomic
def fan_out(job: Job, plan: FanOut) -> None:
    changes = {"stage": job.stage + 1, "step": plan.step, "done": 0, "total": len(plan.pieces)}
    if _as_loaded(job).update(state=Job.State.WAITING, **changes):
        job.refresh_from_db()
        for arguments in [] if job.cancel_requested else plan.pieces:
            kind = arguments.get("kind", plan.kind)
            start_job(kind, job.project, arguments, job.started_by, foreground=job.foreground, parent=job)
        _resume_if_ready(job)


def end_job(job: Job, state: Job.State, **fields: Any) -> None:
    with transaction.atomic():
        # Locking the parent makes sure that of two pieces which end at once, one sees that it is the last.
        parent = Job.objects.select_for_update().filter(pk=job.parent_id).first() if job.parent_id else None
        if _as_loaded(job).update(state=state, finished_at=timezone.now(), **fields) and parent:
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
    finally:
        end_job(job, state, error=error)


def cancel_job(job: Job) -> None:
    """A running job stops at its next report of progress."""
    Job.objects.filter(pk=job.pk, state__in=Job.UNFINISHED).update(cancel_requested=True)
    for piece in job.pieces.filter(state__in=Job.UNFINISHED):
        cancel_job(piece)
    job.refresh_from_db()
    if job.state == Job.State.QUEUED:
        abandon_job(job, Job.State.CANCELLED)


def sweep(ring_all: bool = False) -> None:
    """Requeue the jobs whose worker died, and ring again where a message may be lost."""
    now = timezone.now()
    jobs = list(Job.objects.filter(state__in=Job.UNFINISHED).order_by("pk"))
    busy = {job.queue for job in jobs if job.state == Job.State.RUNNING and not job.foreground}
    for job in jobs:
        silent = job.state == Job.State.RUNNING and now - job.heard_at > STALE_AFTER
        if job.foreground:
            if silent or _process_is_gone(job.claim):
                abandon_job(job, Job.State.FAILED, "The command was interrupted.")
        elif job.state == Job.State.RUNNING and (silent or _process_is_gone(job.claim)):
            if job.interruptions + 1 < MOST_INTERRUPTIONS:
                _requeue(job, interruptions=job.interruptions + 1, claim="")
            else:
                abandon_job(job, Job.State.FAILED, "Its worker kept stopping, perhaps for lack of memory.")
        elif job.state == Job.State.QUEUED:
            patience = RING_AGAIN_AFTER * (10 if job.queue in busy else 1)
            if ring_all or now - job.heard_at > patience:
                _requeue(job)


def hand_back(pids: set[int]) -> None:
    """Requeue the jobs of workers that were stopped on purpose, which is not the job's fault."""
    for job in Job.objects.filter(state=Job.State.RUNNING):
        if _local_pid(job.claim) in pids:
            _as_loaded(job).update(state=Job.State.QUEUED, claim="")


def _local_pid(claim: str) -> int | None:
    host, pid, _ = claim.rsplit(" ", 2)
    return int(pid) if host == socket.gethostname() else None


def _process_is_gone(claim: str) -> bool:
    pid = _local_pid(claim)
    try:
        return pid is not None and psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
