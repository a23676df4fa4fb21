"""Saving a batch: its posts, its deletions, the counts and the cursor, in one short transaction."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from collection.models import Post, Source
from collection.posts import Fate, PostRow, post_rows, store_posts
from collection.records import PostRecord
from collection.sources.client import Batch
from collection.takedown import take_down
from tiebreak.database import batches
from tiebreak.jobs.models import Job
from tiebreak.progress import Cancelled

INTAKE_KEPT = timedelta(hours=25)


def save_batch(source: Source, job: Job, batch: Batch, wanted: list[PostRecord]) -> None:
    """`source` follows the row."""
    deleted, authors = set(batch.deleted), set(batch.deleted_authors)
    rows = post_rows(source.project, [post for post in wanted if post.id not in deleted and post.author not in authors])
    # Before the cursor moves: a takedown can be repeated, and an account may have more posts than one transaction.
    if gone := take_down(stored_among(source, batch)):
        Source.objects.filter(pk=source.pk).update(taken_down=F("taken_down") + gone)
    if not rows and not batch.read and batch.cursor in (None, source.cursor):
        return
    with transaction.atomic():
        if not Job.objects.select_for_update(no_key=True).filter(pk=job.pk, claim=job.claim, finished_at=None).exists():
            raise Cancelled  # the sweep took this worker for dead, and another has the source now
        added, whole = _store_within_cap(source, rows)
        cursor = batch.cursor if whole and batch.cursor is not None else source.cursor
        Source.objects.filter(pk=source.pk).update(cursor=cursor, read=F("read") + batch.read, kept=F("kept") + added)
        if added:
            _count_intake(source, added)
    source.cursor, source.read, source.kept = cursor, source.read + batch.read, source.kept + added


def stored_among(source: Source, batch: Batch) -> list[int]:
    """Nearly all of a firehose's deletions are of posts that we never kept. Those cost one look in an index."""
    lookups = [Q(project=source.project_id, key__in=keys) for keys in batches(batch.deleted)]
    # A keyed hash is the project's own. Naming the project too would make SQLite scan all its posts.
    hashes = map(source.project.keyed_hash, batch.deleted_authors)
    lookups += [Q(author__gt="", author__in=authors) for authors in batches(hashes)]
    found = (Post.objects.filter(lookup).values_list("pk", "origin__platform", "taken_down_at") for lookup in lookups)
    return [pk for rows in found for pk, platform, gone in rows if platform == source.platform and not gone]


def _store_within_cap(source: Source, rows: list[PostRow]) -> tuple[int, bool]:
    """Returns how many were new, and whether all were tried. If not, a higher cap must read this batch again."""
    room = len(rows) if source.cap is None or source.billed else source.cap - source.kept
    added = 0
    while rows and added < room:
        some, rows = rows[: room - added], rows[room - added :]
        added += store_posts(source.origin, some).count(Fate.ADDED)
    return added, not rows


def _count_intake(source: Source, added: int) -> None:
    minute = timezone.now().replace(second=0, microsecond=0)
    if not source.intake.filter(minute=minute).update(kept=F("kept") + added):
        source.intake.filter(minute__lt=minute - INTAKE_KEPT).delete()
        source.intake.create(minute=minute, kept=added)
