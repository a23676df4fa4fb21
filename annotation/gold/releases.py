"""Releases that were asked for in the browser or the API. `modeling.release` builds them, since it knows the runs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.http import FileResponse

from annotation.gold.filters import chosen_from
from annotation.gold.takedown import remove_files
from annotation.models import Release, Snapshot
from tiebreak.errors import Refusal, TooLate
from tiebreak.jobs.lifecycle import start_job
from tiebreak.jobs.models import Job
from tiebreak.projects.audit import record
from tiebreak.projects.models import Project

LONGEST_LICENCE = 200


@dataclass(frozen=True)
class ReleaseOptions:
    mask: bool = True  # handles, e-mail addresses, phone numbers and URLs
    keep_ids: bool = False  # also those that may name an author
    ids_only: Sequence[str] = ()  # the names of sources whose texts stay behind, as those from X always do
    licence: str = ""

    def check(self, project: Project) -> set[str]:
        """Returns the `ids_only` sources, as the project spells them."""
        if len(self.licence) > LONGEST_LICENCE or not self.licence.isprintable():
            raise Refusal(f"Give the licence in one line of up to {LONGEST_LICENCE} characters, such as cc-by-4.0.")
        return chosen_from(sorted(project.origins.values_list("name", flat=True).distinct()), self.ids_only, "source")


def start_release(project: Project, user: User, snapshot: Snapshot | None, options: ReleaseOptions) -> Job:
    """Without a snapshot, the job freezes one."""
    options.check(project)
    return start_job("release", project, {"snapshot": snapshot and snapshot.pk, "options": asdict(options)}, user)


def describe_release(release: Release) -> dict[str, Any]:
    state = Release.State.REMOVED if release.state == Release.State.REMOVING else release.state
    about = {"id": release.pk, "snapshot": release.snapshot_id, "state": state, "bytes": release.size}
    return about | {"summary": release.summary, "created_at": release.created_at}


def release_response(release: Release) -> FileResponse:
    if release.state == Release.State.BUILDING:
        raise Refusal("This release is still being built.")
    if release.state != Release.State.READY:
        raise TooLate("This release was removed, because a labelled post has been taken down since. Build it again.")
    try:
        file = default_storage.open(release.file_name)
    except FileNotFoundError:  # as when it was deleted during the backup that has been restored
        raise TooLate("This release's file is no longer in storage. Build it again.") from None
    record(release.project, "export", f"Downloaded release {release.pk}, of snapshot {release.snapshot_id}.")
    name = f"{release.project.slug}-release-{release.pk}.zip"
    return FileResponse(file, as_attachment=True, filename=name)


def delete_release(release: Release) -> None:
    releases = Release.objects.filter(pk=release.pk)
    releases.update(state=Release.State.REMOVING)
    remove_files()
    releases.delete()
    record(release.project, "delete", f"Deleted release {release.pk}.")
