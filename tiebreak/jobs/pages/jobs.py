from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from tiebreak.jobs.lifecycle import cancel_as, may_cancel
from tiebreak.jobs.models import Job
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab


@project_page(Can.READ)
def job_list(request: ProjectRequest, project: Project) -> HttpResponse:
    jobs = project.jobs.filter(parent=None).select_related("started_by").defer("log").order_by("-pk")
    jobs = jobs.exclude(kind="figures", state=Job.State.DONE)  # every visit to a large project's pages may start one
    return render(request, "jobs/list.html", {"page": Paginator(jobs, 50).get_page(request.GET.get("page"))})


@project_page(Can.READ)
def job_page(request: ProjectRequest, project: Project, pk: int) -> HttpResponse:
    job = get_object_or_404(project.jobs, pk=pk)
    polling = "HX-Request" in request.headers
    if job.state == Job.State.DONE and job.result and job.result.get("url") and (polling or "log" not in request.GET):
        if summary := job.result.get("summary"):
            messages.success(request, summary)
        return HttpResponseClientRedirect(job.result["url"]) if polling else redirect(job.result["url"])
    context = {"job": job, "may_cancel": may_cancel(job, request.user, request.role)}
    return render(request, "jobs/_status.html" if polling else "jobs/job.html", context)


@project_page(Can.READ)
@require_POST
def cancel(request: ProjectRequest, project: Project, pk: int) -> HttpResponse:
    job = get_object_or_404(project.jobs, pk=pk)
    cancel_as(job, request.user, request.role)
    return redirect(job)


urlpatterns = [
    path("p/<slug>/jobs/", job_list, name="jobs"),
    path("p/<slug>/jobs/<int:pk>/", job_page, name="job"),
    path("p/<slug>/jobs/<int:pk>/cancel/", cancel, name="cancel-job"),
]
tabs = [Tab(89, "Jobs", "jobs", Can.READ, "Set-up")]
