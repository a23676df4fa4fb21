"""The scheme editor. A change that touches stored labels is shown for confirmation first."""

import json
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from annotation.schemes.loading import LARGEST_FILE, current_version, scheme_as_yaml, scheme_from_yaml
from annotation.schemes.mapping import Orphans, successor
from annotation.schemes.tree import Scheme
from annotation.schemes.versions import change_scheme, has_labels, plan_change, require_unchanged, stamp_of
from tiebreak.errors import Refusal, TooLate
from tiebreak.jobs.lifecycle import start_job
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab

BECOMES = "becomes:"


@project_page(Can.MANAGE)
def scheme(request: ProjectRequest, project: Project) -> HttpResponse:
    based_on = request.POST.get("based_on")
    if request.method == "POST" and "back" not in request.POST:
        try:
            return _submit(request, project)
        except Refusal as refusal:
            messages.error(request, str(refusal))
            if isinstance(refusal, TooLate):
                based_on = None  # they have been told of it now
    version = current_version(project)
    context = {
        "version": version,
        "stamp": stamp_of(version),
        "based_on": based_on or stamp_of(version),
        "tree": version.tree,
        "draft": request.POST.get("draft", ""),
        "has_labels": has_labels(project),
        "versions": [(each, each.mapping.items()) for each in project.scheme_versions.order_by("-number")],
    }
    return render(request, "study/scheme.html", context)


def _posted(request: ProjectRequest) -> tuple[Scheme, dict[str, str], str]:
    try:
        file = request.FILES.get("file")
        new = scheme_from_yaml(file.read(LARGEST_FILE + 1)) if file else Scheme.parse(json.loads(request.POST["tree"]))
        renamed = {str(old): str(to) for old, to in json.loads(request.POST.get("renamed") or "{}").items()}
        based_on = request.POST["based_on"]
    except KeyError, ValueError, AttributeError, RecursionError:
        raise Refusal("The form arrived incomplete. Reload the page and try again.") from None
    chosen = {name.removeprefix(BECOMES): to for name, to in request.POST.dict().items() if name.startswith(BECOMES)}
    return new, renamed | {old: str(to) for old, to in chosen.items() if to}, based_on


def _submit(request: ProjectRequest, project: Project) -> HttpResponse:
    new, given, based_on = _posted(request)
    require_unchanged(current_version(project), based_on)
    confirmed, orphans, fault = "confirm" in request.POST, [], ""
    try:
        if not plan_change(project, new, given).new_version or confirmed:
            version = change_scheme(project, new, given, based_on)
            if not version.applied:
                return redirect(start_job("convert-labels", project, {}, request.user))
            messages.success(request, f"Saved version {version.number} of the scheme.")
            return redirect("scheme", project.slug)
    except Orphans as error:
        orphans = error.paths
    except Refusal as refusal:
        if not confirmed:
            raise
        fault = str(refusal)
    old = current_version(project).scheme
    asked = [p for p in old.answers if p in orphans or (p in old.leaves and (p not in new.leaves or p in given))]
    context: dict[str, Any] = {
        "fault": fault or (orphans and confirmed and f"Say what becomes of {', '.join(orphans)}."),
        "rows": [(path, successor(path, new, given)) for path in asked],
        "targets": [(path, answer.then) for path, answer in new.answers.items()],
        "added": [path for path in new.answers if path not in old.answers],
        "kept": {"tree": json.dumps(new.data), "renamed": json.dumps(given), "based_on": based_on},
        "draft": request.POST.get("draft", ""),
    }
    return render(request, "study/scheme_change.html", context)


@project_page(Can.MANAGE)
@require_POST
def finish(request: ProjectRequest, project: Project) -> HttpResponse:
    return redirect(start_job("convert-labels", project, {}, request.user))


@project_page(Can.READ)
def download(request: ProjectRequest, project: Project, number: int) -> HttpResponse:
    text = scheme_as_yaml(get_object_or_404(project.scheme_versions, number=number).scheme)
    headers = {"Content-Disposition": content_disposition_header(True, f"{project.slug}-scheme-{number}.yaml")}
    return HttpResponse(text, content_type="application/yaml; charset=utf-8", headers=headers)


urlpatterns = [
    path("p/<slug>/scheme/", scheme, name="scheme"),
    path("p/<slug>/scheme/finish/", finish, name="finish-scheme"),
    path("p/<slug>/scheme/<int:number>.yaml", download, name="download-scheme"),
]
tabs = [Tab(72, "Scheme", "scheme", Can.MANAGE, "Set-up")]
