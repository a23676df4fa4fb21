from datetime import timedelta
from typing import Any

from django.urls import reverse_lazy
from django.utils import timezone

from annotation.models import Item, Round, TopUp
from annotation.sampling.drawing import draw, undo_draw
from annotation.sampling.report import describe_sample
from collection.models import Sample
from collection.sampling.plan import Plan
from tiebreak.jobs.kinds import chore, job_kind
from tiebreak.jobs.lifecycle import start_successor
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress
lazy from collection.sampling.choosing import Guide

RETRY_AFTER = timedelta(minutes=10)  # for a top-up that failed, or found nothing


def undo_sample_job(job: Job) -> None:
    for sample in Sample.objects.filter(job=job, state=Sample.State.DRAWING):
        undo_draw(sample)


def draw_for(job: Job, progress: Progress, guide: Guide | None = None) -> dict[str, Any]:
    sample = draw(job.project, Plan(**job.arguments), progress, job, guide)
    return describe_sample(sample) | {"url": reverse_lazy("samples", args=[job.project.slug])}


job_kind("sample", "Draw a sample", undo=undo_sample_job)(draw_for)


@chore
def top_up_from_pools() -> None:
    for order in list(TopUp.objects.filter(project__archived_at=None).select_related("project", "job")):
        last, plan = order.job, Plan(**order.plan)
        in_vain = last and not (last.result or {}).get("queued") and timezone.now() - last.created_at < RETRY_AFTER
        if in_vain or (last and not last.finished):
            continue
        rounds = Round.objects.filter(project=order.project, name=plan.round)
        if Item.objects.filter(round__in=rounds, state=Item.State.OPEN)[: order.below].count() < order.below:
            start_successor(order, "job", plan.job, order.project, plan.given())
