import codecs
from collections.abc import Iterator

from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.http import content_disposition_header

from annotation.gold.formats import MEDIA_TYPES, encode
from annotation.gold.tables import COLUMNS, export_table
from tiebreak.errors import Refusal
from tiebreak.jobs.lifecycle import start_job
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab

LIVE_TABLES = [
    ("gold", "Gold labels", "One row for each settled post, with its votes."),
    ("votes", "Votes", "One row for each vote, on unfinished posts too."),
    ("posts", "Posts", "The whole pool, and how each post was drawn."),
]


@project_page(Can.READ)
def export(request: ProjectRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        return redirect(start_job("snapshot", project, {}, request.user))
    snapshots = project.snapshots.defer("record").order_by("-pk")
    return render(request, "annotation/export.html", {"snapshots": snapshots, "live_tables": LIVE_TABLES})


@project_page(Can.READ)
def download(
    request: ProjectRequest, project: Project, what: str, extension: str, pk: int | None = None
) -> HttpResponseBase:
    if what not in COLUMNS or extension not in MEDIA_TYPES or (pk is not None and what == "posts"):
        raise Http404
    snapshot = None if pk is None else get_object_or_404(project.snapshots, pk=pk)
    try:
        table = export_table(project, what, snapshot)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("export", project.slug)

    def chunks() -> Iterator[bytes]:
        if extension != "jsonl":
            yield codecs.BOM_UTF8  # or Excel garbles all but English
        yield from encode(table, extension)

    name = f"{project.slug}-{what}{f'-snapshot-{pk}' if snapshot else ''}.{extension}"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(chunks(), content_type=f"{MEDIA_TYPES[extension]}; charset=utf-8", headers=headers)


urlpatterns = [
    path("p/<slug>/export/", export, name="export"),
    path("p/<slug>/export/<slug:what>.<slug:extension>", download, name="download"),
    path("p/<slug>/export/<int:pk>/<slug:what>.<slug:extension>", download, name="download"),
]
tabs = [Tab(60, "Export", "export", Can.READ)]
