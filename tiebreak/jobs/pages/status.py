from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from tiebreak.jobs.status import describe_status


@login_required
def status_page(request: HttpRequest) -> HttpResponse:
    if not request.user.is_superuser:
        raise PermissionDenied("Only an admin can see the status of the server.")
    return render(request, "jobs/status.html", describe_status())


urlpatterns = [path("status/", status_page, name="status")]
