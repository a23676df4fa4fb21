from typing import Any

from django.urls import reverse_lazy

from modeling.review.sending import describe_review
from tiebreak.jobs.kinds import job_kind
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress
lazy from modeling.review.ranking import rank_labels


@job_kind("review-labels", "Rank the gold labels by doubt", "training")
def review_labels(job: Job, progress: Progress) -> dict[str, Any]:
    summary = describe_review(rank_labels(job.project, progress))["summary"]
    return {"summary": summary, "url": reverse_lazy("doubts", args=[job.project.slug])}
