"""The admin panel's step between the form and a deep run."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from modeling.deep.runs.estimates import KIND, start_estimated
from modeling.forms import managed_projects
from tiebreak.jobs.lifecycle import cancel_job
from tiebreak.jobs.models import Job


def estimate_page(panel: Any, request: Any) -> HttpResponse:
    jobs, pk = Job.objects.filter(kind=KIND, project__in=managed_projects(request.user)), request.GET["estimate"]
    job = get_object_or_404(jobs, pk=pk if pk.isdecimal() else 0)
    if request.POST.get("action") == "start":
        return redirect("admin:modeling_run_change", start_estimated(job, request.user).pk)
    if request.method == "POST":
        cancel_job(job)
        return redirect(f"{request.path}?project={job.project_id}")
    if "HX-Request" in request.headers:
        return render(request, "modeling/deep/_estimate.html", {"job": job})
    page: HttpResponse = panel.page(request, "estimate", f"Start {job.arguments['plan']['name']}?", job=job)
    return page
