from typing import Any

from annotation.kept import JOB, renew
from annotation.models import KeptFigures
from tiebreak.jobs.kinds import job_kind
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress


@job_kind(JOB, "Work out a page's figures")
def figures_job(job: Job, progress: Progress) -> dict[str, Any]:
    progress.step("Reading the votes and labels")
    renew(KeptFigures.objects.get(project=job.project, pk=job.arguments["figures"]))
    return {"summary": "The page has its figures."}
