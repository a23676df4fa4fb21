from dataclasses import asdict
from pathlib import Path

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from annotation.importing.forms import in_page_words
from annotation.importing.people import check_identity, strangers
from annotation.importing.preview import NO_LABEL, preview_import
from annotation.importing.report import rejected_rows_of
from annotation.importing.uploads import discard_upload, save_upload, uploaded_files
from annotation.schemes.loading import scheme_of
from collection.files.opening import LARGEST_FILE
from collection.records import storable
from tiebreak.errors import Refusal
from tiebreak.jobs.lifecycle import start_job
from tiebreak.jobs.models import Job
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab
from tiebreak.web import refusals_on

RECENT = 20
PEOPLE = 25


@project_page(Can.MANAGE)
def upload(request: ProjectRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        with refusals_on(request):
            if "file" not in request.FILES:
                raise Refusal("Choose a file first.")
            token = save_upload(project, request.FILES.getlist("file")[0], request.FILES.getlist("labels"))
            return redirect("import-preview", project.slug, token)
        return redirect("import", project.slug)
    jobs = project.jobs.filter(kind="import").order_by("-pk")[:RECENT]
    context = {"jobs": [(job, _file_name(job)) for job in jobs], "largest": LARGEST_FILE}
    members = project.members.order_by("user__username").values_list("user__username", flat=True)
    people = Paginator(strangers(project), PEOPLE).get_page(request.GET.get("page"))
    return render(request, "importing/upload.html", context | {"page": people, "members": list(members)})


@project_page(Can.MANAGE)
@require_POST
def identify(request: ProjectRequest, project: Project) -> HttpResponse:
    with refusals_on(request):
        arguments = check_identity(project, *(storable(request.POST.get(key, "")) for key in ("name", "username")))
        return redirect(start_job("identify", project, arguments, request.user))
    return redirect("import", project.slug)


def _file_name(job: Job) -> str:
    return str(job.arguments.get("name") or Path(job.arguments["files"][0]).name)


@project_page(Can.MANAGE)
def preview(request: ProjectRequest, project: Project, token: str) -> HttpResponse:
    try:
        files = uploaded_files(project, token)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("import", project.slug)
    if running := project.jobs.filter(kind="import", state__in=Job.UNFINISHED, arguments__upload=token).first():
        return redirect("import-report", project.slug, running.pk)
    if "discard" in request.POST:
        discard_upload(project, token)
        return redirect("import", project.slug)
    data = (request.POST or request.GET).copy()
    shown = preview_import(project, files, data)
    starting = "start" in request.POST and data.get("shape") == shown.shape
    if starting and shown.options:
        for name in ("csrfmiddlewaretoken", "start"):
            data.pop(name, None)
        arguments = {"upload": token, "name": files[0].name, "options": asdict(shown.options), "form": data.urlencode()}
        return redirect("import-report", project.slug, start_job("import", project, arguments, request.user).pk)
    if starting and not shown.problem:
        shown.problem = "Say what each value means first."
    context = {"preview": shown, "files": files, "scheme": scheme_of(project), "no_label": NO_LABEL}
    return render(request, "importing/preview.html", context)


@project_page(Can.MANAGE)
def report(request: ProjectRequest, project: Project, pk: int) -> HttpResponse:
    job = get_object_or_404(project.jobs, kind="import", pk=pk)
    result = job.result or {}
    rejected = [row | {"reason": in_page_words(row["reason"])} for row in result.get("rejected_rows", [])[:100]]
    context = {"job": job, "name": _file_name(job), "may_cancel": True, "result": result, "rejected": rejected}
    return render(request, "importing/report.html", context | {"notes": map(in_page_words, result.get("notes", []))})


@project_page(Can.MANAGE)
def rejected_rows(request: ProjectRequest, project: Project, pk: int) -> FileResponse:
    return rejected_rows_of(get_object_or_404(project.jobs, kind="import", pk=pk))


urlpatterns = [
    path("p/<slug>/import/", upload, name="import"),
    path("p/<slug>/import/identify/", identify, name="identify"),
    path("p/<slug>/import/preview/<slug:token>/", preview, name="import-preview"),
    path("p/<slug>/import/<int:pk>/", report, name="import-report"),
    path("p/<slug>/import/<int:pk>/rejected.csv", rejected_rows, name="import-rejected"),
]
tabs = [Tab(31, "Import", "import", Can.MANAGE, "Posts")]
