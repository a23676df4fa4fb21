"""The slow half of a takedown: the files and records where a text can linger outside the pool."""

import re
from collections.abc import Callable

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from annotation.importing.uploads import discard_upload
from collection.models import Post
from collection.scanning import scan
from collection.takedown import GONE, reworded
from collection.text.normalise import text_hash
from tiebreak.files import delete_folder, stored_names
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress
from tiebreak.projects.models import Project

QUOTED = re.compile("(?<=“)[^“”]+(?=”)")


def clear_imports(project: Project, hashes: set[int], progress: Progress) -> None:
    """Uploads that wait, what imports said about rows, and other posts' columns, such as the parent of a reply."""
    discard_uploads(project)

    def unquoted(string: str) -> str:
        return QUOTED.sub(lambda quoted: GONE if text_hash(quoted[0]) in hashes else quoted[0], string)

    for job in list(project.jobs.filter(kind="import").exclude(finished_at=None)):
        told = {"result": job.result, "error": job.error, "log": job.log}
        if (cleared := reworded(told, unquoted)) != told:
            project.jobs.filter(pk=job.pk).update(**cleared)
        if name := (job.result or {}).get("rejected_file"):
            _reword_file(name, unquoted)

    def unless_gone(string: str) -> str:
        return GONE if text_hash(string) in hashes else string

    with_columns = project.posts.filter(metadata__isnull=False)
    progress.step("Looking through other posts' columns")
    for rows in scan(with_columns, "metadata", progress=progress):
        for pk, metadata in rows:
            if (columns := {name: reworded(cell, unless_gone) for name, cell in metadata.items()}) != metadata:
                Post.objects.filter(pk=pk, taken_down_at=None).update(metadata=columns)


def discard_uploads(project: Project) -> None:
    """An import that has yet to run discards its own."""
    in_use = {job.arguments.get("upload") for job in project.jobs.filter(state__in=Job.UNFINISHED, kind="import")}
    for folder in {name.split("/")[1] for name in stored_names("uploads")}:
        owner, _, token = folder.partition("-")
        if owner == str(project.pk) and token not in in_use:
            discard_upload(project, token)


def _reword_file(name: str, change: Callable[[str], str]) -> None:
    if default_storage.exists(name):
        with default_storage.open(name) as file:
            before = file.read().decode()
        if (after := change(before)) != before:
            default_storage.delete(name)
            default_storage.save(name, ContentFile(after.encode()))


def remove_project_files(project: Project) -> None:
    discard_uploads(project)
    for folder in ("snapshots", "releases"):
        delete_folder(f"{folder}/{project.pk}")
    for result in project.jobs.filter(kind="import").values_list("result", flat=True):
        if name := (result or {}).get("rejected_file"):
            default_storage.delete(name)
