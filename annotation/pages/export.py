from typing import Any

from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from annotation.gold.changes import changes_table, compare_snapshots
from annotation.gold.downloads import attachment, table_chunks
from annotation.gold.forms import ExportForm, SnapshotField
from annotation.gold.snapshots import lost_labels
from annotation.kept import kept
from tiebreak.jobs.lifecycle import start_job
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab
from tiebreak.web import refusals_on

DOWNLOADS_SHOWN = 3
CHANGES_SHOWN = 15


@project_page(Can.READ)
def export(request: ProjectRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        return redirect(start_job("snapshot", project, {}, request.user))
    return _page(request, project, ExportForm(project))


def _page(request: ProjectRequest, project: Project, form: ExportForm) -> HttpResponse:
    context = {
        "form": form,
        "snapshots": list(project.snapshots.defer("record").order_by("-pk")),
        "exports": project.exports.order_by("-pk")[:DOWNLOADS_SHOWN],
    }
    return render(request, "gold/export.html", context, status=400 if form.errors else 200)


@project_page(Can.READ)
def download(request: ProjectRequest, project: Project) -> HttpResponseBase:
    form = ExportForm(project, request.GET)
    if form.is_valid():
        with refusals_on(form):
            return form.response()
    return _page(request, project, form)


@project_page(Can.READ)
def downloads(request: ProjectRequest, project: Project) -> HttpResponse:
    return render(request, "gold/_downloads.html", {"exports": project.exports.order_by("-pk")[:DOWNLOADS_SHOWN]})


@project_page(Can.READ)
def losses(request: ProjectRequest, project: Project, pk: int) -> HttpResponse:
    """Counting them reads the snapshot's file, so the list does not wait for it."""
    snapshot = get_object_or_404(project.snapshots.defer("record"), pk=pk)
    lost_labels(snapshot)
    return render(request, "gold/_losses.html", {"snapshot": snapshot})


@project_page(Can.READ)
def compare(request: ProjectRequest, project: Project) -> HttpResponseBase:
    field = SnapshotField(project, "")
    try:
        old, new = (field.clean(request.GET.get(side)) for side in ("old", "new"))
    except ValidationError:
        raise Http404("No such snapshot.") from None
    if not (old and new):
        return redirect("export", project.slug)
    if "csv" in request.GET:
        name = f"{project.slug}-changes-{old.pk}-{new.pk}"
        return attachment(table_chunks(changes_table(old, new), "csv"), name, "csv")
    items = (old.counts["gold"] + new.counts["gold"]) // 2
    found = kept(_changes, project, old.pk, new.pk, items=items, since=new.created_at)  # snapshots never change
    return render(request, "gold/compare.html", {"old": old, "new": new, "changes": found.figures, "kept": found})


def _changes(project: Project, old: int, new: int) -> dict[str, Any]:
    return compare_snapshots(project.snapshots.get(pk=old), project.snapshots.get(pk=new), CHANGES_SHOWN)


urlpatterns = [
    path("p/<slug>/export/", export, name="export"),
    path("p/<slug>/export/file/", download, name="download"),
    path("p/<slug>/export/downloads/", downloads, name="downloads"),
    path("p/<slug>/export/compare/", compare, name="compare-snapshots"),
    path("p/<slug>/export/<int:pk>/losses/", losses, name="snapshot-losses"),
]
tabs = [Tab(60, "Files and snapshots", "export", Can.READ, "Export")]
