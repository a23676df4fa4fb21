"""Figures that must read every vote or label. In a large project a worker makes them, and pages say as of when.

`work(project, *arguments)` is a module's function that takes and gives what JSON can hold, and never a post's text.
"""

import time
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import orjson
from django.utils import timezone
from django.utils.module_loading import import_string
from xxhash import xxh3_64_hexdigest

from annotation.models import KeptFigures
from annotation.quality.counts import item_counts
from annotation.schemes.loading import current_version
from tiebreak.database import consistent_read
from tiebreak.jobs.lifecycle import start_successor
from tiebreak.jobs.models import Job
from tiebreak.projects.models import Project

Work = Callable[..., Any]

JOB = "figures"
MOST_LIVE = 15_000  # items to read. Up to here, every visit works the figures out afresh.
LIFE = 20  # times as long as they took, so that a page left open keeps a worker busy for a twentieth of the time
LONGEST_LIFE = timedelta(minutes=5)
TRY_AGAIN_AFTER = timedelta(minutes=1)


class Kept(NamedTuple):
    figures: Any  # None until a worker has made the first
    as_of: datetime | None
    live: bool = False
    coming: bool = False  # newer ones are being made
    error: str = ""


def afresh(work: Work, project: Project, *arguments: Any) -> Kept:
    as_of = timezone.now()
    with consistent_read():
        return Kept(orjson.loads(orjson.dumps(work(project, *arguments))), as_of, live=True)


def kept(
    work: Work, project: Project, *arguments: Any, items: int | None = None, since: datetime | None = None
) -> Kept:
    """Never waits long, and may start a job.

    `items` is how many it reads, if not all with a vote or a label. Given `since`, any figures from then on will do.
    """
    if not (row := _row(work, project, arguments, items)):
        return afresh(work, project, *arguments)
    if _is_fresh(row, since):
        return _stored(row)
    job = row.job
    if job and job.finished_at and job.state != Job.State.DONE and job.finished_at > timezone.now() - TRY_AGAIN_AFTER:
        return _stored(row)._replace(error=job.error or "Its job was cancelled.")
    if not job or job.finished:
        start_successor(row, "job", JOB, project, {"figures": row.pk})
    return _stored(row)._replace(coming=True)


def recent(work: Work, project: Project, *arguments: Any) -> Kept:
    """For the API, whose caller would rather wait than get old figures or none."""
    if not (row := _row(work, project, arguments, None)):
        return afresh(work, project, *arguments)
    if not _is_fresh(row, None):
        renew(row)
    return _stored(row)


def renew(row: KeptFigures) -> None:
    began, made = time.monotonic(), afresh(import_string(row.work), row.project, *row.arguments)
    row.as_of, row.figures = made.as_of, orjson.dumps(made.figures).decode()
    row.fresh_until = timezone.now() + min(timedelta(seconds=LIFE * (time.monotonic() - began) + 5), LONGEST_LIFE)
    row.save(update_fields=["as_of", "figures", "fresh_until"])


def _row(work: Work, project: Project, arguments: tuple[Any, ...], items: int | None) -> KeptFigures | None:
    if items is None:
        items = sum(count.items for count in item_counts(project.rounds.all()) if count.votes or count.label)
    if items <= MOST_LIVE:
        return None
    recipe = {"work": f"{work.__module__}.{work.__name__}", "arguments": arguments}
    key = xxh3_64_hexdigest(orjson.dumps([recipe, current_version(project.pk).number]))
    return KeptFigures.objects.select_related("job").get_or_create(project=project, key=key, defaults=recipe)[0]


def _is_fresh(row: KeptFigures, since: datetime | None) -> bool:
    if not (row.as_of and row.fresh_until):
        return False
    return row.as_of >= since if since else row.fresh_until > timezone.now()


def _stored(row: KeptFigures) -> Kept:
    return Kept(orjson.loads(row.figures), row.as_of)
