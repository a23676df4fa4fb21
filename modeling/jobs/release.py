import tempfile
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.urls import reverse_lazy

from annotation.models import Release
from tiebreak.errors import Refusal
from tiebreak.jobs.kinds import job_kind
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress
from tiebreak.projects.audit import record
lazy from annotation.gold.packing import zip_folder
lazy from annotation.gold.releases import ReleaseOptions
lazy from annotation.gold.snapshots import freeze_snapshot
lazy from modeling.release.building import build_release


def _discard(job: Job) -> None:
    for release in Release.objects.filter(job=job):
        default_storage.delete(release.file_name)
        release.delete()


@job_kind("release", "Build a release", undo=_discard)
def release_job(job: Job, progress: Progress) -> dict[str, Any]:
    project = job.project
    release = project.releases.filter(job=job).first()
    if release is None:
        snapshot = job.arguments["snapshot"] or freeze_snapshot(project, progress).pk
        release = project.releases.create(job=job, snapshot_id=snapshot)
    if release.state == Release.State.BUILDING:
        _build(release, job.arguments["options"], progress)
        release.refresh_from_db()
    if release.state != Release.State.READY:
        raise Refusal("A labelled post was taken down meanwhile. Build the release again.")
    summary = f"Built release {release.pk}."
    return {"release": release.pk, "summary": summary, "url": reverse_lazy("releases", args=[project.slug])}


def _build(release: Release, options: dict[str, Any], progress: Progress) -> None:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as file:
        summary = build_release(release.snapshot, ReleaseOptions(**options), Path(folder), progress)["summary"]
        progress.step("Packing")
        zip_folder(Path(folder), file)
        size = file.tell()
        default_storage.delete(release.file_name)  # of an attempt that was killed
        default_storage.save(release.file_name, File(file))
    with transaction.atomic():
        untouched = Release.objects.filter(pk=release.pk, state=Release.State.BUILDING)
        if untouched.update(state=Release.State.READY, size=size, summary=summary):
            record(release.project, "export", f"Built release {release.pk} from snapshot {release.snapshot_id}.")
