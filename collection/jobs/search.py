from typing import Any

from collection.search import extend_index
from tiebreak.jobs.kinds import job_kind
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress


@job_kind("index", "Index the pool for search")
def index_job(job: Job, progress: Progress) -> dict[str, Any]:
    return {"summary": f"Indexed {extend_index(job.project, progress):,} posts."}
