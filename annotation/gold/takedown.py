"""A takedown removes the stored releases that may hold the post, and tells the snapshots to count their losses."""

from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F
from django.dispatch import receiver

from annotation.models import Item, Release, Snapshot
from collection.takedown import taken_down
from tiebreak.files import delete_folder
from tiebreak.projects.archiving import deleting
from tiebreak.projects.models import Project


@receiver(taken_down)
def _let_go(post_ids: list[int], **kwargs: Any) -> None:
    """Most of a stream's deletions are of posts that were never queued, and so are in no snapshot."""
    if projects := set(Item.objects.filter(post__in=post_ids).values_list("round__project", flat=True)):
        Snapshot.objects.filter(project__in=projects).update(takedowns=F("takedowns") + 1)
        remove_releases(projects)


def remove_releases(projects: set[int]) -> None:
    """Their files go once the transaction is committed. If that fails, a chore tries again."""
    _condemn(projects)
    transaction.on_commit(lambda: _clear(projects), robust=True)


@receiver(deleting)
def _remove_folder(project: Project, **kwargs: Any) -> None:
    delete_folder(f"releases/{project.pk}")


def _condemn(projects: set[int]) -> None:
    standing = (Release.State.BUILDING, Release.State.READY)
    Release.objects.filter(project__in=projects, state__in=standing).update(state=Release.State.REMOVING)


def _clear(projects: set[int]) -> None:
    _condemn(projects)  # again, for one that began before the takedown could be seen
    remove_files()


def remove_files() -> None:
    for release in Release.objects.filter(state=Release.State.REMOVING):
        default_storage.delete(release.file_name)
        Release.objects.filter(pk=release.pk).update(state=Release.State.REMOVED)
