from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from annotation.gold.forms import ReleaseForm
from annotation.gold.releases import delete_release, release_response, start_release
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab
from tiebreak.web import refusals_on


@project_page(Can.READ)
def releases(request: ProjectRequest, project: Project) -> HttpResponse:
    form = ReleaseForm(project, request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form):
            return redirect(start_release(project, request.user, form.cleaned_data["snapshot"], form.options()))
    return render(request, "gold/releases.html", {"form": form, "releases": project.releases.order_by("-pk")})


@project_page(Can.READ)
def download(request: ProjectRequest, project: Project, pk: int) -> HttpResponseBase:
    with refusals_on(request):
        return release_response(get_object_or_404(project.releases, pk=pk))
    return redirect("releases", project.slug)


@project_page(Can.MANAGE)
@require_POST
def delete(request: ProjectRequest, project: Project, pk: int) -> HttpResponse:
    delete_release(get_object_or_404(project.releases, pk=pk))
    return redirect("releases", project.slug)


urlpatterns = [
    path("p/<slug>/releases/", releases, name="releases"),
    path("p/<slug>/releases/<int:pk>.zip", download, name="download-release"),
    path("p/<slug>/releases/<int:pk>/delete/", delete, name="delete-release"),
]
tabs = [Tab(61, "Releases", "releases", Can.READ, "Export")]
