"""The model's work beside the annotators, and the chore that starts it when it is due."""

from typing import Any

from django.db import transaction
from django.db.models import Q
from django.urls import reverse_lazy

from annotation.jobs.samples import draw_for, undo_sample_job
from annotation.models import Prelabelling
from annotation.quality.counts import item_counts
from collection.sampling.plan import Plan
from collection.splits import TEST
from modeling.jobs.training import train
from modeling.loop.outside import import_prelabels
from modeling.loop.retraining import challenge
from modeling.models import Run
from modeling.runs.predicting import fill_prelabels
from modeling.runs.starting import plan_run
from modeling.runs.uploads import discard_upload, stashed
from tiebreak.jobs.kinds import FanOut, chore, job_kind
from tiebreak.jobs.lifecycle import keep_result, start_successor
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress
from tiebreak.projects.audit import record
lazy from modeling.loop.guide import guide

FEWEST_NEW, GROWTH = 25, 0.1  # gold labels since the last retraining: at least so many, and this share


@job_kind(Plan(model=1).job, "Draw a sample with the model", undo=undo_sample_job)
def guided_sample(job: Job, progress: Progress) -> dict[str, Any]:
    return draw_for(job, progress, guide)


def _done(job: Job, summary: str) -> dict[str, Any]:
    return {"summary": summary, "url": reverse_lazy("prelabels", args=[job.project.slug])}


@job_kind("fill-prelabels", "Pre-label newly queued posts")
def fill(job: Job, progress: Progress) -> dict[str, Any]:
    count = fill_prelabels(job.project, progress)
    return _done(job, f"{count:,} more posts have a pre-label.") | {"prelabels": count}


@job_kind("import-prelabels", "Import pre-labels", undo=discard_upload)
def import_file(job: Job, progress: Progress) -> dict[str, Any]:
    with stashed(job) as path:
        if not job.result:
            result = import_prelabels(job.project, path, progress, file=job.arguments["file"])
            with transaction.atomic():
                record(job.project, "pre-labels", result["summary"])
                keep_result(job, result | _done(job, result["summary"]))
    return dict(job.result or {})


def discard_run(job: Job) -> None:
    Run.objects.filter(job=job, best="").delete()


@job_kind("retrain", "Retrain the quick model", "training", undo=discard_run)
def retrain(job: Job, progress: Progress) -> dict[str, Any] | FanOut:
    run = Run.objects.filter(job=job).first() or plan_run(job.project, "quick")
    if not run.pk:
        run.job = job
        run.save()
    job.arguments = {"run": run.pk, "activate": False, "more_seeds": 0}
    if isinstance(result := train(job, progress), FanOut):
        return result
    run.refresh_from_db()
    return _done(job, challenge(run, progress))


@chore
def keep_prelabels_fresh() -> None:
    rows = Prelabelling.objects.filter(Q(from_model=True) | Q(retrain=True), project__archived_at=None)
    for row in list(rows.select_related("project", "fill_job", "retrain_job")):
        counts = [count for count in item_counts(row.project.rounds.all()) if count.split != TEST]
        items, gold = sum(count.items for count in counts), sum(count.items for count in counts if count.is_gold)
        if row.from_model and items != row.filled_at:
            _start(row, "fill-prelabels", "fill_job", filled_at=items)
        if row.retrain and gold - row.trained_at >= max(FEWEST_NEW, GROWTH * row.trained_at):
            _start(row, "retrain", "retrain_job", trained_at=gold)


def _start(row: Prelabelling, kind: str, field: str, **mark: int) -> None:
    last: Job | None = getattr(row, field)
    if not last or last.finished:
        start_successor(row, field, kind, row.project, {}, **mark)
