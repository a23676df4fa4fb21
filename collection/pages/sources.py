from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from collection.models import Source
from collection.sources import config
from collection.sources.control import pause_source, remove_source, start_recheck, start_source
from collection.sources.forms import SourceForm
from collection.sources.kinds import KINDS
from collection.sources.recheck import posts_to_recheck
from collection.sources.status import cost_of, describe_source, hourly_intake
from collection.sources.trial import try_source
from collection.sources.x_queries import LENGTHS, queries_of
from tiebreak.errors import Refusal
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab
from tiebreak.web import refusals_on

BAR_WIDTH, BAR_HEIGHT = 10, 40


@project_page(Can.READ)
def source_list(request: ProjectRequest, project: Project) -> HttpResponse:
    sources = project.sources.select_related("project", "origin", "job").order_by("name")
    context: dict[str, Any] = {"sources": [(source, describe_source(source)) for source in sources]}
    if "HX-Request" in request.headers:
        return render(request, "collection/_sources.html", context)
    x_posts = posts_to_recheck(project, None).count()
    kinds = [(kind.value, kind.label, KINDS[kind].summary) for kind in Source.Kind]
    context |= {"kinds": kinds, "x_posts": x_posts, "x_cost": cost_of(x_posts)}
    return render(request, "collection/sources.html", context)


@project_page(Can.READ)
def source_page(request: ProjectRequest, project: Project, pk: int) -> HttpResponse:
    source = get_object_or_404(project.sources, pk=pk)
    hours = hourly_intake(source)
    most = max(kept for _, kept in hours)
    bars = [
        {"hour": hour, "kept": kept, "x": place * BAR_WIDTH, "y": BAR_HEIGHT - max(1, BAR_HEIGHT * kept // (most or 1))}
        for place, (hour, kept) in enumerate(hours)
    ]
    context = {"source": source, "about": describe_source(source), "bars": bars, "most": most}
    if "HX-Request" in request.headers:
        return render(request, "collection/_source_status.html", context)
    context |= {"targets": source.targets.count(), "recheck_cost": cost_of(source.kept - source.taken_down)}
    if source.kind in LENGTHS:
        with suppress(Refusal):  # its lexicon has gone, which a run will say
            context["queries"] = queries_of(source)
    return render(request, "collection/source.html", context)


@project_page(Can.MANAGE)
def new_source(request: ProjectRequest, project: Project, kind: str) -> HttpResponse:
    if kind not in KINDS:
        raise Http404("No such kind of source.")
    return _form_page(request, Source(project=project, kind=kind))


@project_page(Can.MANAGE)
def edit_source(request: ProjectRequest, project: Project, pk: int) -> HttpResponse:
    return _form_page(request, get_object_or_404(project.sources, pk=pk))


def _form_page(request: ProjectRequest, source: Source) -> HttpResponse:
    form = SourceForm(source, request.POST or None, request.FILES or None, request.user)
    if form.is_valid():
        return redirect(form.save())
    context = {"form": form, "source": source, "summary": KINDS[source.kind].summary, "price": config.x_price()}
    return render(request, "collection/source_form.html", context)


@project_page(Can.MANAGE)
@require_POST
def trial(request: ProjectRequest, project: Project, pk: int) -> HttpResponse:
    try:
        context: dict[str, Any] = {"trial": try_source(get_object_or_404(project.sources, pk=pk), request.user)}
    except Refusal as refusal:
        context = {"refusal": str(refusal)}
    return render(request, "collection/_source_trial.html", context)


@project_page(Can.MANAGE)
@require_POST
def control(request: ProjectRequest, project: Project, pk: int) -> HttpResponse:
    source = get_object_or_404(project.sources, pk=pk)
    with refusals_on(request):
        if "start" in request.POST:
            start_source(source, request.user)
        elif "pause" in request.POST:
            pause_source(source)
        elif "remove" in request.POST:
            remove_source(source)
            messages.success(request, f"Removed “{source}”. Its posts stay in the pool.")
            return redirect("sources", project.slug)
        elif "recheck" in request.POST:
            return redirect(start_recheck(project, source, request.user))
    return redirect(source)


@project_page(Can.MANAGE)
@require_POST
def recheck_x(request: ProjectRequest, project: Project) -> HttpResponse:
    return redirect(start_recheck(project, None, request.user))


urlpatterns = [
    path("p/<slug>/sources/", source_list, name="sources"),
    path("p/<slug>/sources/recheck/", recheck_x, name="recheck-x"),
    path("p/<slug>/sources/new/<kind>/", new_source, name="new-source"),
    path("p/<slug>/sources/<int:pk>/", source_page, name="source"),
    path("p/<slug>/sources/<int:pk>/settings/", edit_source, name="edit-source"),
    path("p/<slug>/sources/<int:pk>/test/", trial, name="test-source"),
    path("p/<slug>/sources/<int:pk>/control/", control, name="control-source"),
]
tabs = [Tab(32, "Sources", "sources", Can.READ, "Posts")]
