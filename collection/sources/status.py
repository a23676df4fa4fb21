"""What the page and the command say about a source. Nothing here is secret."""

from collections import Counter
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Sum
from django.utils import timezone

from collection.models import Source
from collection.sources import config
from collection.sources.recheck import posts_to_recheck
from tiebreak.jobs.models import Job
from tiebreak.projects.models import Project


def state_of(source: Source) -> str:
    if source.state != Source.State.ACTIVE:
        new = source.state == Source.State.PAUSED and not source.revision
        return "stopping" if source.running else "not started" if new else source.state
    if source.due_at and source.due_at > timezone.now():
        return "waiting"
    return "running" if source.job and source.job.state == Job.State.RUNNING else "starting"


def cost_of(posts: int) -> float:
    return round(posts * config.x_price(), 4)


def estimate_recheck(project: Project, source: Source | None) -> dict[str, Any]:
    count = posts_to_recheck(project, source).count()
    return {"posts": count, "cost": cost_of(count) if not source or source.billed else 0}


def describe_source(source: Source) -> dict[str, Any]:
    last_hour = source.intake.filter(minute__gt=timezone.now() - timedelta(hours=1))
    state = state_of(source)
    return {
        "id": source.pk,
        "name": source.name,
        "kind": source.kind,
        "strategy": source.origin.strategy,
        "mode": source.mode,
        "state": state,
        "waits_until": source.due_at if state == "waiting" else None,
        "posts_per_hour": last_hour.aggregate(posts=Sum("kept"))["posts"] or 0,
        "read": source.read,
        "kept": source.kept,
        "taken_down": source.taken_down,
        "cap": source.cap,
        "cost": cost_of(source.read + source.rechecked) if source.billed else None,
        "cost_at_cap": cost_of((source.cap or 0) + source.rechecked) if source.billed else None,
        "error": source.error or None,
        "error_at": source.error_at,
    }


def hourly_intake(source: Source, hours: int = 24) -> list[tuple[datetime, int]]:
    """The posts kept in each hour, oldest first. The last is the hour in progress."""
    this_hour = timezone.localtime().replace(minute=0, second=0, microsecond=0)
    counts: Counter[int] = Counter()
    for minute, kept in source.intake.values_list("minute", "kept"):
        counts[(minute - this_hour) // timedelta(hours=1)] += kept
    return [(this_hour + timedelta(hours=ago), counts[ago]) for ago in range(1 - hours, 1)]
