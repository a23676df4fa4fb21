"""Rescuing jobs whose process has gone, or whose message was lost."""

import time
from collections import Counter
from datetime import timedelta

from django.conf import settings
from django.db.models.functions import Now
lazy import psutil

from tiebreak.jobs.kinds import QUEUES
from tiebreak.jobs.lifecycle import as_loaded, interrupt_job, requeue
from tiebreak.jobs.machine import this_machine
from tiebreak.jobs.models import Job

STALE_AFTER = timedelta(seconds=settings.JOB_SILENCE_S)
RING_AGAIN_AFTER = STALE_AFTER / 4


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
                requeue(job)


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
            as_loaded(job).update(state=Job.State.QUEUED, claim="")


def _local_pid(claim: str) -> int | None:
    host, pid, _ = claim.rsplit(" ", 2)
    return int(pid) if host == this_machine() else None


def _process_is_gone(claim: str) -> bool:
    pid = _local_pid(claim)
    try:
        return pid is not None and psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
