from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from annotation.forms import ProjectForm
from annotation.projects import create_project
from annotation.schemes.loading import preset
from tiebreak.projects.access import ProjectRequest, may_create_projects
from tiebreak.web import refusals_on


@login_required
def new_project(request: ProjectRequest) -> HttpResponse:
    if not may_create_projects(request.user):
        raise PermissionDenied("Only admins and managers can create a project.")
    form = ProjectForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            given = dict(form.cleaned_data)
            project = create_project(given.pop("slug"), *preset(given.pop("scheme")), manager=request.user, **given)
            return redirect("project", project.slug)
    return render(request, "annotation/new_project.html", {"form": form})


urlpatterns = [path("new-project/", new_project, name="new-project")]
