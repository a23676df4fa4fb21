"""Keeping the queue filled from live sources, each by its saved sampling rule."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from annotation.models import Item, Round
from collection.models import Source
from collection.sampling.plan import Plan
from tiebreak.jobs.kinds import chore
from tiebreak.jobs.lifecycle import start_successor
from tiebreak.jobs.models import Job

TRICKLE = timedelta(hours=1)  # a slow source is drawn from this often, rather than post by post


@chore
def top_up_queues() -> None:
    ruled = Source.objects.filter(top_up__isnull=False, kept__gt=0, project__archived_at=None)
    ruled = ruled.exclude(state=Source.State.PAUSED)
    for source in list(ruled.select_related("project", "origin", "top_up_job")):
        rule: Any = source.top_up
        waiting = Item.objects.filter(round__project=source.project, round__name=Round.MAIN, state=Item.State.OPEN)
        if _worth_a_draw(source, rule["size"]) and waiting[: rule["below"]].count() < rule["below"]:
            _draw(source, rule)


def _worth_a_draw(source: Source, size: int) -> bool:
    last, new_posts = source.top_up_job, source.kept - source.kept_at_top_up
    if last and not last.finished:
        return False
    if last and last.state == Job.State.DONE and (last.result or {}).get("queued", 0) >= size:
        return True  # there may be more where those came from
    a_while = timezone.now() - (last or source.origin).created_at > TRICKLE
    if last and last.state != Job.State.DONE:
        return a_while
    return new_posts >= size or (new_posts > 0 and (a_while or not source.running))


def _draw(source: Source, rule: dict[str, Any]) -> None:
    arm = (
        {"lexicon": rule["lexicon"], "size": rule["size"]} if rule["arm"] == "lexicon" else {rule["arm"]: rule["size"]}
    )
    plan = Plan(**arm, sources=[source.origin_id])
    start_successor(source, "top_up_job", plan.job, source.project, plan.given(), kept_at_top_up=source.kept)
