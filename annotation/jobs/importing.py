from functools import partial
from pathlib import Path
from typing import Any

from django.urls import reverse_lazy

from annotation.importing.forms import in_page_words
from annotation.importing.options import ImportOptions
from annotation.importing.run import import_file
from annotation.importing.tidying import tidy_up
from annotation.importing.uploads import discard_old_uploads, discard_upload, uploaded_files
from tiebreak.errors import Refusal
from tiebreak.jobs.kinds import chore, job_kind
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress


@job_kind("import", "Import a file", undo=tidy_up)
def import_job(job: Job, progress: Progress) -> dict[str, Any]:
    """A command names its `files`, and the page or the API an `upload`."""
    token, options = job.arguments.get("upload"), ImportOptions.among(job.arguments["options"])
    path, *label_files = uploaded_files(job.project, token) if token else map(Path, job.arguments["files"])
    try:
        result = import_file(job, path, label_files, options, progress)
    except Refusal as refusal:
        raise Refusal(in_page_words(str(refusal)) if "form" in job.arguments else str(refusal)) from None
    if token:
        job.afterwards.append(partial(discard_upload, job.project, token))
    return result | {"url": reverse_lazy("import-report", args=[job.project.slug, job.pk])} if token else result


chore(discard_old_uploads)
