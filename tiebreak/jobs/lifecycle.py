"""Starting, ending and cancelling jobs."""

import logging
import os
import secrets
from functools import partial
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import F
from django.db.models.functions import Now
from django.utils import timezone

from tiebreak.jobs.kinds import FanOut, kind_named
from tiebreak.jobs.machine import this_machine
from tiebreak.jobs.models import Job
from tiebreak.outages import outage_of
from tiebreak.projects.access import Can
from tiebreak.projects.models import Project
lazy from tiebreak.jobs.broker import job_task

log = logging.getLogger(__name__)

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
    try:
        job_task.apply_async((job_id,), queue=queue)
    except Exception as error:
        log.warning("The broker cannot be reached (%s); job %s will be offered again.", type(error).__name__, job_id)


def requeue(job: Job, **changes: Any) -> None:
    if as_loaded(job).update(state=Job.State.QUEUED, heard_at=Now(), **changes):
        _ring(job)


def as_loaded(job: Job) -> Any:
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
    if as_loaded(job).update(state=Job.State.WAITING, **changes):
        job = Job.objects.get(pk=job.pk)  # the caller's stays as it is, in case this must be tried again
        for arguments in [] if job.cancel_requested else plan.pieces:
            kind = arguments.get("kind", plan.kind)
            start_job(kind, job.project, arguments, job.started_by, foreground=job.foreground, parent=job)
        _resume_if_ready(job)


def end_job(job: Job, state: Job.State, **fields: Any) -> None:
    with transaction.atomic():
        # Locking the parent makes sure that of two pieces which end at once, one sees that it is the last.
        parent = Job.objects.select_for_update().filter(pk=job.parent_id).first() if job.parent_id else None
        if as_loaded(job).update(state=state, finished_at=timezone.now(), heard_at=Now(), **fields) and parent:
            Job.objects.filter(pk=parent.pk).update(done=F("done") + 1)
            _resume_if_ready(parent)


def _resume_if_ready(job: Job) -> None:
    if job.state == Job.State.WAITING and not job.pieces.filter(state__in=Job.UNFINISHED).exists():
        requeue(job)


def abandon_job(job: Job, state: Job.State, error: str = "") -> None:
    """Undo first: if the process dies half way, the job is still unfinished and the sweep comes back to it."""
    undo = kind_named(job.kind).undo
    try:
        if undo and as_loaded(job).exists():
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
        requeue(job, interruptions=job.interruptions + 1, claim="")


def cancel_job(job: Job) -> None:
    """A running job stops at its next report of progress."""
    Job.objects.filter(pk=job.pk, state__in=Job.UNFINISHED).update(cancel_requested=True)
    for piece in job.pieces.filter(state__in=Job.UNFINISHED):
        cancel_job(piece)
    job.refresh_from_db()
    if job.state == Job.State.QUEUED:
        abandon_job(job, Job.State.CANCELLED)


def cancel_as(job: Job, user: User, role: str) -> None:
    if not may_cancel(job, user, role):
        raise PermissionDenied("Only a manager can cancel someone else's job.")
    cancel_job(job)


def may_cancel(job: Job, user: User, role: str) -> bool:
    return Can.MANAGE.held_by(role) or job.started_by_id == user.pk
