from typing import Any

from django.urls import reverse_lazy

from annotation.gold.snapshots import snapshot_named
from modeling.jobs.training import run_of
from modeling.models import Resource
from modeling.runs.files import run_hatecheck
from modeling.runs.outside import score_outside
from modeling.runs.resources import fetch_resource, register_resource
from modeling.runs.uploads import discard_upload, stashed
from tiebreak.jobs.kinds import job_kind
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress


@job_kind("hatecheck", "Run HateCheck", undo=discard_upload)
def hatecheck(job: Job, progress: Progress) -> dict[str, Any]:
    run = run_of(job)
    progress.step("Predicting the cases")
    with stashed(job) as path:
        cases = run_hatecheck(run, path, job.arguments["file"])["cases"]
    return {"summary": f"Checked {cases:,} cases.", "url": f"{run.get_absolute_url()}#hatecheck"}


@job_kind("score-outside", "Score outside predictions", undo=discard_upload)
def outside(job: Job, progress: Progress) -> dict[str, Any]:
    snapshot = snapshot_named(job.project, str(job.arguments["snapshot"]))
    progress.step("Scoring")
    with stashed(job) as path:
        run = job.project.runs.filter(job=job).first()  # if it was interrupted at the very end
        run = run or score_outside(snapshot, path, job.arguments["file"], target=job.arguments["target"], job=job)
    return {"summary": f"Scored the file as run {run.pk}.", "url": run.get_absolute_url()}


@job_kind("resource", "Register word vectors or a thesaurus", "training", undo=discard_upload)
def resource(job: Job, progress: Progress) -> dict[str, Any]:
    made = Resource.objects.filter(name=job.arguments["name"], created_at__gte=job.created_at).first()
    made = made if job.interruptions else None  # or else it is someone else's
    if "upload" in job.arguments:
        with stashed(job) as path:
            language = job.project.language.partition("-")[0]
            made = made or register_resource(job.arguments["name"], job.arguments["kind"], language, path, progress)
    else:
        made = made or fetch_resource(job.arguments["name"], progress)
    summary = f"Registered {made.name}, with {made.words:,} words."
    return {"summary": summary, "url": reverse_lazy("admin:modeling_resource_changelist")}
