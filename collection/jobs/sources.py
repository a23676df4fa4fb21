from typing import Any

from collection.models import Source
from collection.sources.collecting import Run
from collection.sources.control import after_lost_job, launch_due
from collection.sources.recheck import recheck
from tiebreak.jobs.kinds import chore, job_kind
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress

chore(launch_due)
job_kind("recheck", "Check stored posts again", queue="sources")(recheck)


@job_kind("collect", "Collect posts", queue="sources", undo=after_lost_job)
def collect(job: Job, progress: Progress) -> dict[str, Any]:
    Run(job, progress).collect()
    source = Source.objects.get(job=job)
    return {"summary": f"“{source}” has kept {source.kept:,} of {source.read:,} posts so far."}
