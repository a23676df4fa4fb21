from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from tiebreak.projects.access import Can, ProjectRequest, may_create_projects, project_page, visible_projects
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import tabs_for
from tiebreak.web import translated


@login_required
@translated
def home(request: ProjectRequest) -> HttpResponse:
    visible = visible_projects(request.user).order_by("name")
    projects, archived = list(visible.filter(archived_at=None)), visible.exclude(archived_at=None)
    if not request.user.is_superuser:
        archived = archived.filter(pk__in=request.user.memberships.filter(role__in=Can.READ.value).values("project"))
    may_create = may_create_projects(request.user)
    if len(projects) == 1 and not may_create and not archived:
        return redirect("project", projects[0].slug)
    return render(request, "projects/home.html", {"projects": projects, "archived": archived, "may_create": may_create})


@project_page(Can.ENTER)
def first_tab(request: ProjectRequest, project: Project) -> HttpResponse:
    _, url = next(tabs_for(project, request.role))
    return redirect(url)


urlpatterns = [
    path("", home, name="home"),
    path("p/<slug>/", first_tab, name="project"),
]
