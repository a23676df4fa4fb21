"""The end of a project: archived, which can be undone, or deleted."""

from django.contrib.auth.models import User
from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone

from tiebreak.errors import Refusal
from tiebreak.jobs.models import Job
from tiebreak.projects.audit import record
from tiebreak.projects.models import Project
lazy from tiebreak.jobs.lifecycle import start_job

archived = Signal()  # sent with `project`, inside the transaction, so that what runs by itself can stop
deleting = Signal()  # sent with `project` before its rows go, for the files that no FileField points to

DELETION = "delete-project"


@transaction.atomic
def archive(project: Project) -> None:
    if job := project.jobs.filter(state__in=Job.UNFINISHED, parent=None).exclude(kind__in=("collect", "scrub")).first():
        raise Refusal(f"The job “{job}” has not ended. Wait for it or cancel it, then archive the project.")
    if _close(project):
        record(project, "archive", "Archived the project.")


@transaction.atomic
def unarchive(project: Project) -> None:
    """Its sources stay paused."""
    if Project.objects.filter(pk=project.pk, deleting=False).exclude(archived_at=None).update(archived_at=None):
        project.archived_at = None
        record(project, "archive", "Opened the project again.")


@transaction.atomic
def delete_project(project: Project, typed_name: str, user: User | None = None, foreground: bool = False) -> Job:
    """Nobody can reach the project from now on. The job removes it, and at last its own row."""
    if typed_name.strip() != project.slug:
        raise Refusal(f"Nothing was deleted. To delete the project, give its short name: {project.slug}")
    _close(project)
    if Project.objects.filter(pk=project.pk, deleting=False).update(deleting=True):
        record(project, "delete", f"Deleted the project “{project.name}”.")
    return start_job(DELETION, project, {}, user, foreground=foreground)


def _close(project: Project) -> bool:
    now = timezone.now()
    if not Project.objects.filter(pk=project.pk, archived_at=None).update(archived_at=now):
        return False
    project.archived_at = now
    archived.send(Project, project=project)
    return True
