"""Starting, pausing and removing detections, and giving those that follow a source their turns."""

from dataclasses import dataclass
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from annotation.models import Round
from annotation.queue.enqueue import round_named
from annotation.sampling.examples import Examples
from collection.lexicons.terms import lexicon_named
from collection.models import Post
from collection.records import storable
from collection.sources.control import source_named
from collection.text.normalise import text_hash
from modeling.detection.examples import LONGEST, require_enough
from modeling.models import Detection, Example
from tiebreak.database import batches, insert_rows
from tiebreak.errors import Refusal
from tiebreak.jobs.lifecycle import start_job
from tiebreak.jobs.models import Job
from tiebreak.projects.audit import record
from tiebreak.projects.models import Project

SHORTEST_REST = timedelta(minutes=1)


@dataclass(frozen=True)
class Options:
    lexicon: str = ""
    method: str = Detection.Method.ADAPTIVE.value
    follow: str = ""  # a source's name; without one, the stored pool is read once
    minutes: float = 2
    size: int = 1000
    send: int = 0
    round: str = Round.MAIN

    def __post_init__(self) -> None:
        faults = {
            f"The method is one of: {', '.join(Detection.Method.values)}.": self.method not in Detection.Method.values,
            "A session lasts from 0 to 100,000 minutes; 0 cuts by count.": not 0 <= self.minutes <= 100_000,
            "A session that is cut by count has from 100 to 10,000 posts.": not 100 <= self.size <= 10_000,
            "From 0 to 100,000 flagged posts can go to the annotators.": not 0 <= self.send <= 100_000,
        }
        for message, found in faults.items():
            if found:
                raise Refusal(message)


def start_detection(
    project: Project, examples: Examples, options: Options, user: User | None = None, foreground: bool = False
) -> Detection:
    """Its `job` reads the pool, or takes the first turn on the source."""
    require_enough(len(examples.posts))
    source = source_named(project, options.follow) if options.follow else None
    if not source and not Post.objects.pool(project).exists():
        raise Refusal("The pool is empty. Import some posts first, or follow a source.")
    rows = [(post.id, storable(post.text[:LONGEST]), text_hash(post.text)) for post in examples.posts]
    with transaction.atomic():
        detection = project.detections.create(
            method=options.method,
            lexicon=lexicon_named(project, options.lexicon) if options.lexicon else None,
            source=source,
            following=bool(source),
            minutes=options.minutes,
            size=options.size,
            round=round_named(project, options.round),
            send=options.send,
            last_post=0 if source else project.posts.aggregate(last=Max("pk"))["last"],
        )
        insert_rows(Example, ("key", "text", "text_hash"), rows, detection_id=detection.pk)
        _launch(detection, user, foreground)
    return detection


def _launch(detection: Detection, user: User | None = None, foreground: bool = False) -> None:
    """Only the latest job is kept, so that weeks of turns leave one row on the Jobs page."""
    kind, last = "detection-turn" if detection.source_id else "detect", detection.job
    detection.job = start_job(kind, detection.project, {"detection": detection.pk}, user, foreground=foreground)
    detection.save(update_fields=["job"])
    if last:
        last.delete()


def detection_numbered(project: Project, number: int | None) -> Detection:
    """The latest, unless one is named."""
    detections = project.detections.defer("memory").select_related("job").order_by("pk")  # each turn deletes the last
    if detection := (detections.filter(pk=number) if number else detections).last():
        return detection
    raise Refusal(f"There is no detection {f'{number} ' if number else ''}in {project.slug}. See `tiebreak detect`.")


def _locked(detection: Detection) -> Detection:
    return Detection.objects.defer("memory").select_for_update(no_key=True).get(pk=detection.pk)


@transaction.atomic
def resume(detection: Detection, user: User | None = None, foreground: bool = False) -> Detection:
    """Follow the source again, or go on with a pool whose job was cancelled or failed."""
    detection = _locked(detection)
    if detection.state == Job.State.DONE:
        raise Refusal(f"{detection} has finished. Start another to read the pool again.")
    detection.following = bool(detection.source_id)
    detection.save(update_fields=["following"])
    if not detection.job or detection.job.finished:
        _launch(detection, user, foreground)
    return detection


def pause(detection: Detection) -> None:
    if not detection.source_id:
        raise Refusal(f"{detection} follows no source. Cancel its job to stop it.")
    Detection.objects.filter(pk=detection.pk).update(following=False)


def after_lost_turn(job: Job) -> None:
    """A turn that failed would fail again, and one that was cancelled is not wanted."""
    Detection.objects.filter(job=job).update(following=False)


def remove(detection: Detection) -> None:
    """The posts that it sent to the annotators stay, with their labels."""
    with transaction.atomic():
        detection = _locked(detection)
        if detection.following and detection.source_id:
            raise Refusal(f"Pause {str(detection).lower()} first.")
        if detection.job and not detection.job.finished:
            raise Refusal(f"{detection} is still at work. Wait for it, or cancel it under Jobs.")
    for rows, size in ((detection.flags, 1000), (detection.sessions, 50)):
        for pks in batches(list(rows.values_list("pk", flat=True)), size):
            rows.filter(pk__in=pks).delete()
    record(detection.project, "delete", f"Removed {str(detection).lower()}.")
    detection.delete()


def launch_turns() -> None:
    """A follower gets a short job when its source has news, so it never keeps a worker to itself."""
    followers = Detection.objects.filter(following=True, source__isnull=False, project__archived_at=None)
    for detection in list(followers.defer("memory").select_related("job", "source")):
        if _is_due(detection):
            with transaction.atomic():
                if (now := _locked(detection)).following and now.job_id == detection.job_id:  # else another server has
                    _launch(now)


def _is_due(detection: Detection) -> bool:
    last, source = detection.job, detection.source
    if last and not (last.result or {}).get("more"):
        rest = max(timedelta(minutes=min(detection.minutes, 60)), SHORTEST_REST)
        if not last.finished_at or timezone.now() - last.finished_at < rest:
            return False
    assert source
    return Post.objects.filter(origin=source.origin_id, pk__gt=detection.last_post, taken_down_at=None).exists()
