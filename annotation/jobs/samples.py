from typing import Any

from django.urls import reverse_lazy

from annotation.sampling.drawing import draw, undo_draw
from annotation.sampling.report import describe_sample
from collection.models import Sample
from collection.sampling.plan import Plan
from tiebreak.jobs.kinds import job_kind
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress


def undo_sample_job(job: Job) -> None:
    for sample in Sample.objects.filter(job=job, state=Sample.State.DRAWING):
        undo_draw(sample)


@job_kind("sample", "Draw a sample", undo=undo_sample_job)
def sample_job(job: Job, progress: Progress) -> dict[str, Any]:
    sample = draw(job.project, Plan(**job.arguments), progress, job)
    return describe_sample(sample) | {"url": reverse_lazy("samples", args=[job.project.slug])}
