"""The audit log, and archiving and deleting the project."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.archiving import archive, delete_project, unarchive
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab
from tiebreak.web import refusals_on


@project_page(Can.GOVERN)
def audit_log(request: ProjectRequest, project: Project) -> HttpResponse:
    events, chosen = project.events.order_by("-pk"), request.GET.get("action")
    actions = list(events.order_by("action").values_list("action", flat=True).distinct())
    page = Paginator(events.filter(action=chosen) if chosen in actions else events, 100)
    context = {"page": page.get_page(request.GET.get("page")), "actions": actions, "chosen": chosen}
    return render(request, "projects/audit.html", context)


@project_page(Can.GOVERN)
def close(request: ProjectRequest, project: Project) -> HttpResponse:
    if request.method != "POST":
        return render(request, "projects/archive.html")
    with refusals_on(request):
        if "delete" in request.POST:
            delete_project(project, request.POST.get("name", ""), request.user)
            messages.success(request, f"“{project}” is being deleted.")
            return redirect("home")
        if "archive" in request.POST:
            archive(project)
        elif "unarchive" in request.POST:
            unarchive(project)
    return redirect("archive", project.slug)


urlpatterns = [
    path("p/<slug>/audit/", audit_log, name="audit"),
    path("p/<slug>/archive/", close, name="archive"),
]
tabs = [Tab(90, "Audit log", "audit", Can.GOVERN, "Set-up"), Tab(95, "Archive", "archive", Can.GOVERN, "Set-up")]
