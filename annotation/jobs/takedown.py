"""Finishing takedowns: a manager's at once, and those that sources report a minute's worth at a time."""

from datetime import timedelta
from typing import Any

from django.db.models import Q
from django.urls import reverse_lazy
from django.utils import timezone

from annotation.models import Vote
from annotation.scrubbing import clear_columns, clear_jobs, clear_top_up, discard_uploads
from annotation.takedown import clear_notes
from collection.models import Post, Removal
from collection.takedown import POSTS_AT_ONCE, scrubbing, take_down
from tiebreak.database import among, batches
from tiebreak.jobs.kinds import chore, job_kind
from tiebreak.jobs.lifecycle import start_job
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress
from tiebreak.projects.models import Project
from tiebreak.sqlite import erasing

State = Removal.State

PAUSE, PAUSE_AFTER_FAILURE = timedelta(minutes=1), timedelta(minutes=30)
SMALL_DATABASE = 30_000_000  # bytes; it is rewritten in a moment
QUIET = timedelta(minutes=5)
REWRITE_FOR_SOURCES = timedelta(hours=12)
NOT_YET = "The database file's unused space is cleared once nobody has voted for five minutes, and no job runs."


@job_kind("scrub", "Finish takedowns")
def scrub(job: Job, progress: Progress) -> dict[str, Any]:
    project, rest = job.project, list[int]()
    for some in batches(job.arguments.get("posts", [])):
        rest += Post.objects.filter(pk__in=among(some), taken_down_at=None).values_list("pk", flat=True)
    takedown = project.takedowns.filter(pk=job.arguments.get("takedown")).first()
    progress.step("Taking posts down", len(rest))
    for some in batches(rest, POSTS_AT_ONCE):
        take_down(some, takedown)
        progress.advance(len(some))
    _clear_files(project, progress)
    progress.step("Clearing the database file")
    finished = _clear_database(project, job.arguments.get("now", False))
    summary = "The texts are gone from the pool and from stored files." + ("" if finished else f" {NOT_YET}")
    return {"summary": summary, "finished": finished, "url": reverse_lazy("takedowns", args=[project.slug])}


def _clear_files(project: Project, progress: Progress) -> None:
    pending = project.removals.filter(state=State.OUT_OF_POOL)
    rows: list[Any] = list(pending.values_list("pk", "post", "takedown", "text_hash", named=True))
    if rows:
        posts = [row.post for row in rows if row.post]
        for some in batches(posts):
            clear_notes(some)  # one may have been on its way
        hashes = {row.text_hash for row in rows}
        clear_top_up(project, hashes)
        clear_jobs(project, hashes)
        # Not for a stream's deletions, which would take each upload from under its preview, and read the pool all day.
        if asked_for := {row.text_hash for row in rows if row.takedown}:
            discard_uploads(project)
            clear_columns(project, asked_for, progress)
        progress.step("Marking models")
        scrubbing.send(Removal, project=project, post_ids=posts)
        _advance([row.pk for row in rows], State.OUT_OF_FILES)


def _clear_database(project: Project, now: bool) -> bool:
    waiting = list(Removal.objects.filter(state=State.OUT_OF_FILES).values_list("pk", flat=True))
    if not now and not _time_to_rewrite(project.pk):
        erasing.empty_log()
        return not project.removals.filter(state=State.OUT_OF_FILES).exists()
    if done := erasing.rewrite():
        _advance(waiting, State.GONE)
    return done


def _advance(removals: list[int], state: int) -> None:
    for some in batches(removals):
        Removal.objects.filter(pk__in=some).update(state=state)


def _time_to_rewrite(project: int) -> bool:
    now, waiting = timezone.now(), Removal.objects.filter(state=State.OUT_OF_FILES, project=project)
    if not erasing.in_use():
        return waiting.exists()
    if not waiting.filter(Q(takedown__isnull=False) | Q(at__lt=now - REWRITE_FOR_SOURCES)).exists():
        return False
    last_vote = Vote.objects.order_by("-pk").values_list("created_at", flat=True).first()
    busy = Job.objects.filter(state=Job.State.RUNNING).exclude(kind__in=("scrub", "collect")).exists()
    return erasing.size() < SMALL_DATABASE or not (busy or (last_vote and now - last_vote < QUIET))


@chore
def finish_takedowns() -> None:
    unfinished = Removal.objects.filter(state__in=(State.OUT_OF_POOL, State.OUT_OF_FILES))
    for project in list(Project.objects.filter(pk__in=unfinished.values("project"), deleting=False)):
        earlier = project.jobs.filter(kind="scrub").order_by("-pk")
        last = earlier.defer("arguments").first()
        pause = PAUSE_AFTER_FAILURE if last and last.state == Job.State.FAILED else PAUSE
        if last and (not last.finished_at or timezone.now() - last.finished_at < pause):
            continue
        if unfinished.filter(project=project, state=State.OUT_OF_POOL).exists() or _time_to_rewrite(project.pk):
            # Weeks of a stream's deletions leave one row on the Jobs page.
            earlier.filter(started_by=None, foreground=False).exclude(finished_at=None).delete()
            start_job("scrub", project, {})
