"""Snapshots, exports and releases."""

from datetime import datetime

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404

from annotation.gold import changes, releases
from annotation.gold.downloads import describe_export, export_response
from annotation.gold.filters import Filters
from annotation.gold.formats import FORMATS
from annotation.gold.snapshots import describe_snapshot, snapshot_named
from annotation.gold.tables import WHAT
from annotation.models import Snapshot
from tiebreak.api.fields import Switch, choice, like_options, text, whole
from tiebreak.api.routes import JOB, PAGING, Call, Json, Routes, page_of
from tiebreak.jobs.models import Job
from tiebreak.projects.access import Can

routes = Routes("Gold data")
OUTLINE: Json = {"id": int, "hash": str, "created_at": datetime, "gold": int, "votes": int, "without_gold": int}
OUTLINE |= {"labels": dict[str, int], "splits": dict[str, int]}
COMPARE = {"old": whole(help_text="The earlier snapshot."), "limit": whole(0, 1000, default=100)}
CHANGES = {"added": int, "removed": int, "relabelled": int, "unchanged": int, "moves": [Json], "examples": [Json]}
EXPORT = {
    "what": choice(WHAT, default="gold"),
    "format": choice(FORMATS, default="jsonl"),
    "snapshot": text("An id or hash. Default: the project as it is now.", default=""),
    "verbatim": Switch(default=False, help_text="Escape no formula in CSV and TSV."),
    **like_options(Filters),
}
EXPORTED = {"id": int, "name": str, "rows": int, "left_out": dict[str, int], "summary": str, "created_at": datetime}
NEW_RELEASE = {"snapshot": text("Default: freeze one now.", default=""), **like_options(releases.ReleaseOptions)}
RELEASE = {"id": int, "snapshot": int, "state": str, "bytes": int | None, "summary": str, "created_at": datetime}


def _chosen(call: Call) -> Snapshot | None:
    return snapshot_named(call.project, name) if (name := call.asked.pop("snapshot")) else None


def _outline(snapshot: Snapshot) -> Json:
    return {"id": snapshot.pk, "hash": snapshot.digest, "created_at": snapshot.created_at, **snapshot.counts}


@routes.get("snapshots/", Can.READ, PAGING, page_of(OUTLINE))
def list_snapshots(call: Call) -> Json:
    """List the snapshots."""
    return call.page(call.project.snapshots.defer("record"), _outline)


@routes.post("snapshots/", Can.READ, gives=JOB)
def freeze_snapshot(call: Call) -> Job:
    """Freeze the gold labels, votes and splits. The same content gives the same snapshot."""
    return call.start("snapshot", {})


@routes.get("snapshots/<int:pk>/", Can.READ, gives=OUTLINE | {"lost": dict[str, int]})
def read_snapshot(call: Call, pk: int) -> Json:
    """A snapshot, with the posts of each class that it has lost to takedowns."""
    return describe_snapshot(get_object_or_404(call.project.snapshots, pk=pk))


@routes.get("snapshots/<int:pk>/changes/", Can.READ, COMPARE, CHANGES)
def compare_snapshots(call: Call, pk: int) -> Json:
    """What was added, removed and relabelled since an earlier snapshot."""
    new, old = (get_object_or_404(call.project.snapshots, pk=each) for each in (pk, call.asked["old"]))
    return changes.compare_snapshots(old, new, call.asked["limit"])


@routes.get("export/", Can.READ, EXPORT, bytes)
def export(call: Call) -> HttpResponseBase:
    """Download gold labels, votes or the pool.

    The file is streamed. Once it has been sent, `exports/` says what it left out.
    """
    asked = call.asked
    chosen = _chosen(call), Filters.among(asked), asked["verbatim"]
    return export_response(call.project, asked["what"], asked["format"], *chosen)


@routes.get("exports/", Can.READ, PAGING, page_of(EXPORTED))
def list_exports(call: Call) -> Json:
    """List the latest downloads, newest first, with what each left out and why."""
    return call.page(call.project.exports.all(), describe_export, newest_first=True)


@routes.get("releases/", Can.READ, PAGING, page_of(RELEASE))
def list_releases(call: Call) -> Json:
    """List the releases."""
    return call.page(call.project.releases.all(), releases.describe_release)


@routes.post("releases/", Can.READ, NEW_RELEASE, JOB)
def build_release(call: Call) -> Job:
    """Build a release. The job's result has its id, as `release`."""
    snapshot = _chosen(call)
    return releases.start_release(call.project, call.user, snapshot, releases.ReleaseOptions(**call.asked))


@routes.get("releases/<int:pk>/", Can.READ, gives=bytes)
def download_release(call: Call, pk: int) -> HttpResponseBase:
    """Download a release, as a zip."""
    return releases.release_response(get_object_or_404(call.project.releases, pk=pk))


@routes.delete("releases/<int:pk>/", Can.MANAGE)
def delete_release(call: Call, pk: int) -> None:
    """Delete a release."""
    releases.delete_release(get_object_or_404(call.project.releases, pk=pk))


urlpatterns = routes.patterns()
