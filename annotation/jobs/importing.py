from pathlib import Path
from typing import Any

from annotation.importing.options import ImportOptions
from annotation.importing.run import import_file
from annotation.importing.tidying import tidy_up
from tiebreak.jobs.kinds import job_kind
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress


@job_kind("import", "Import a file", undo=tidy_up)
def import_job(job: Job, progress: Progress) -> dict[str, Any]:
    path, *label_files = map(Path, job.arguments["files"])
    return import_file(job, path, label_files, ImportOptions.among(job.arguments["options"]), progress)
