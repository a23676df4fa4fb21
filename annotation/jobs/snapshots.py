from typing import Any

from django.urls import reverse_lazy

from annotation.gold.snapshots import describe_snapshot, freeze_snapshot
from annotation.gold.takedown import remove_files
from tiebreak.jobs.kinds import chore, job_kind
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress

chore(remove_files)


@job_kind("snapshot", "Freeze a snapshot")
def snapshot_job(job: Job, progress: Progress) -> dict[str, Any]:
    snapshot = freeze_snapshot(job.project, progress)
    size = f"{snapshot.counts['gold']:,} gold labels, {snapshot.counts['votes']:,} votes, hash {snapshot.digest[:12]}"
    verb = "Froze" if snapshot.created_at >= job.created_at else "Nothing has changed since"
    summary = f"{verb} snapshot {snapshot.pk}: {size}."
    return describe_snapshot(snapshot) | {"summary": summary, "url": reverse_lazy("export", args=[job.project.slug])}
