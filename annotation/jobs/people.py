from typing import Any

from django.contrib.auth.models import User
from django.urls import reverse_lazy

from annotation.importing.people import identify
from tiebreak.jobs.kinds import job_kind
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress


@job_kind("identify", "Give a member their imported votes")
def identify_job(job: Job, progress: Progress) -> dict[str, Any]:
    user = User.objects.get(pk=job.arguments["user"])
    identify(job.project.annotators.get(pk=job.arguments["annotator"]), user, progress)
    summary = f"The imported votes are {user.username}'s now, who will not be handed those posts."
    return {"summary": summary, "url": reverse_lazy("import", args=[job.project.slug])}
