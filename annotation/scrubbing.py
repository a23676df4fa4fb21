"""The slow half of a takedown: the files and records where a text can linger outside the pool."""

import re
from collections.abc import Callable
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from annotation.importing.uploads import discard_upload
from annotation.models import TopUp
from collection.models import Post
from collection.scanning import scan
from collection.takedown import DISTINCTIVE, GONE, reworded
from collection.text.normalise import text_hash
from tiebreak.files import delete_folder, stored_names
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress
from tiebreak.projects.models import Project

QUOTED = re.compile("(?<=“)[^“”]+(?=”)")


def clear_jobs(project: Project, hashes: set[int]) -> None:
    """What a job said about a row or a cell, and the examples that a draw was given."""

    def unless_gone(string: str) -> str:
        return GONE if text_hash(string) in hashes else string

    def unquoted(string: str) -> str:
        return QUOTED.sub(lambda quoted: unless_gone(quoted[0]), string)

    jobs = project.jobs.filter(parent=None).exclude(kind="scrub")
    for pk, arguments, result, error, log in list(jobs.values_list("pk", "arguments", "result", "error", "log")):
        for field, told in {"result": result, "error": error, "log": log}.items():
            if (cleared := reworded(told, unquoted)) != told:
                jobs.filter(pk=pk).update(**{field: cleared})
        if (examples := reworded(arguments.get("examples"), unless_gone)) != arguments.get("examples"):
            jobs.filter(pk=pk).update(arguments=arguments | {"examples": examples})
        if name := (result or {}).get("rejected_file"):
            _reword_file(name, unquoted)


def clear_top_up(project: Project, hashes: set[int]) -> None:
    """Or each of its draws would write the text into a new job."""
    for plan in TopUp.objects.filter(project=project, plan__has_key="examples").values_list("plan", flat=True):
        kept = [text for text in plan["examples"] if text_hash(text) not in hashes]
        if kept != plan["examples"]:
            TopUp.objects.filter(project=project).update(plan=plan | {"examples": kept})


def clear_columns(project: Project, hashes: set[int], progress: Progress) -> None:
    """Other posts may carry the text, as a reply does its parent. A short one may be just a topic or a place."""

    def cleared(cell: Any, least: int) -> Any:
        return reworded(cell, lambda string: GONE if len(string) >= least and text_hash(string) in hashes else string)

    progress.step("Looking through other posts' columns")
    for rows in scan(project.posts.filter(metadata__isnull=False), "metadata", progress=progress):
        for pk, before in rows:
            after = {
                name: cleared(cell, 1 if name == project.context_column else DISTINCTIVE)
                for name, cell in before.items()
            }
            if after != before:
                Post.objects.filter(pk=pk, taken_down_at=None).update(metadata=after)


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
    delete_folder(f"snapshots/{project.pk}")
    for result in project.jobs.filter(kind="import").values_list("result", flat=True):
        if name := (result or {}).get("rejected_file"):
            default_storage.delete(name)
