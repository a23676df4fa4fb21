"""Starting, pausing and removing sources. The row says what is wanted, and `launch_due` makes it so."""

from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from collection.models import Source
from collection.sources.credentials import check_may_spend, key_of
from tiebreak.errors import Refusal
from tiebreak.jobs.lifecycle import end_job, start_job
from tiebreak.jobs.models import Job
from tiebreak.projects.audit import record
from tiebreak.projects.models import Project

RESTART_AFTER = timedelta(seconds=10)


def source_named(project: Project, name: str) -> Source:
    if source := project.sources.filter(name=name).first():
        return source
    known = ", ".join(project.sources.order_by("name").values_list("name", flat=True))
    raise Refusal(f"{project.slug} has no source “{name}”. " + (f"It has: {known}." if known else "It has none yet."))


@transaction.atomic
def start_source(source: Source, user: User | None = None, foreground: bool = False) -> Job | None:
    """Start or resume it. Returns its job, unless an earlier one has yet to end."""
    source = _locked(source)
    check_may_spend(source, user)
    if foreground:
        _drop_queued_job(source)
    if foreground and source.running:
        raise Refusal(f"“{source}” is running already. Pause it first.")
    if source.billed and source.cap is None:
        raise Refusal("X bills for each post, so this source needs a cap.")
    if source.cap is not None and source.used >= source.cap:
        raise Refusal(f"“{source}” has reached its cap of {source.cap:,} posts. Raise the cap to collect more.")
    check_sole_stream(source)
    if source.state != Source.State.ACTIVE:
        _change(source, state=Source.State.ACTIVE, due_at=None, began_at=None, error="", error_at=None)
    elif foreground and not source.began_at:
        _change(source, due_at=None)  # a command does not wait for the schedule
    return _launch(source, user, foreground)


def check_sole_stream(source: Source) -> None:
    if source.billed and source.kind in Source.STREAMS:
        for other in Source.objects.filter(kind=source.kind, state=Source.State.ACTIVE).exclude(pk=source.pk):
            if key_of(other) == key_of(source):
                name = f"“{other}”" if other.project_id == source.project_id else "another project's source"
                raise Refusal(f"X allows a token one stream, and {name} has it. Pause that, or use recent search.")


def pause_source(source: Source) -> None:
    """Its run stores what it has in hand, and ends within a second or, in mid-request, once that is answered."""
    Source.objects.filter(pk=source.pk, state=Source.State.ACTIVE).update(state=Source.State.PAUSED)
    _drop_queued_job(source)


def _drop_queued_job(source: Source) -> None:
    """With no server up, no worker would ever come to end it."""
    if source.job and source.job.state == Job.State.QUEUED:
        end_job(source.job, Job.State.CANCELLED)
        source.job.refresh_from_db()


@transaction.atomic
def remove_source(source: Source) -> None:
    """Its posts stay in the pool, with their origin."""
    source = _locked(source)
    if source.state == Source.State.ACTIVE or source.running:
        raise Refusal(f"Pause “{source}” first, and let it stop.")
    record(source.project, "delete", f"Removed the source “{source}”.")
    if source.origin.posts.exists():
        source.delete()
    else:
        source.origin.delete()


def start_recheck(project: Project, source: Source | None, user: User) -> Job:
    """A second click must not pay twice."""
    chosen = source.pk if source else None
    under_way = project.jobs.filter(kind="recheck", state__in=Job.UNFINISHED)
    same = next((job for job in under_way if job.arguments.get("source") == chosen), None)
    return same or start_job("recheck", project, {"source": chosen}, user)


def launch_due() -> None:
    waiting = Source.objects.filter(Q(due_at=None) | Q(due_at__lte=timezone.now()), state=Source.State.ACTIVE)
    for source in list(waiting.exclude(job__state__in=Job.UNFINISHED)):
        with transaction.atomic():
            if (source := _locked(source)).state == Source.State.ACTIVE:
                _launch(source)


def after_lost_job(job: Job) -> None:
    """A cancel pauses the source. After anything else, such as a worker that keeps dying, it gets a new job."""
    active = Source.objects.filter(job=job, state=Source.State.ACTIVE)
    if job.foreground or Job.objects.filter(pk=job.pk, cancel_requested=True).exists():
        active.update(state=Source.State.PAUSED)
    else:
        again = timezone.now() + RESTART_AFTER
        active.exclude(due_at__gt=again).update(due_at=again)
        active.update(error="Its job broke off, and starts again from where it was.", error_at=timezone.now())


def _locked(source: Source) -> Source:
    return Source.objects.select_for_update(no_key=True).get(pk=source.pk)


def _change(source: Source, **values: Any) -> None:
    Source.objects.filter(pk=source.pk).update(revision=F("revision") + 1, **values)


def _launch(source: Source, user: User | None = None, foreground: bool = False) -> Job | None:
    """A source keeps only its latest job, so that weeks of runs leave one row on the Jobs page."""
    if source.running:
        return None
    job = start_job("collect", source.project, {"source": source.pk}, user, foreground=foreground)
    Job.objects.filter(pk=job.pk).update(title=f"Collect from “{source}”")
    Source.objects.filter(pk=source.pk).update(job=job)
    if source.job:
        source.job.delete()
    return job
