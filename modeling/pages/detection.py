from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import OuterRef, Subquery
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.dateparse import parse_datetime
from django.views.decorators.http import require_POST

from annotation.display import present
from annotation.gold.downloads import attachment, table_chunks
from annotation.kept import kept
from annotation.models import Item
from annotation.quality.counts import gold_counts
from modeling.detection.annotators import MOST_TO_SEND, send_flags
from modeling.detection.control import pause, remove, resume, start_detection
from modeling.detection.forms import DetectionForm
from modeling.detection.keywords import adopt_keywords, offered_keywords
from modeling.detection.report import best_flags, describe_detection, evaluate, score_table
from modeling.models import Detection
from modeling.reports.charts import Axis
from tiebreak.errors import Refusal
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab
from tiebreak.web import refusals_on
from tiebreak.wording import counted

ON_A_PAGE, MOST_BARS = 25, 120


def _detection(project: Project, pk: int) -> Detection:
    return get_object_or_404(project.detections.defer("memory").select_related("job"), pk=pk)


@project_page(Can.READ, post=Can.MANAGE)
def detections(request: ProjectRequest, project: Project) -> HttpResponse:
    form = DetectionForm(project)
    if request.method == "POST" and (form := DetectionForm(project, request.POST, request.FILES)).is_valid():
        with refusals_on(form):
            examples = form.given_examples()
            detection = start_detection(project, examples, form.options(), request.user)
            for note in examples.notes:
                messages.warning(request, note)
            return redirect(detection.job or detection)
    listed = project.detections.defer("memory").select_related("job", "source", "lexicon", "project").order_by("-pk")
    page = Paginator(listed, ON_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "detection/list.html", {"form": form, "page": page})


def _chart(sessions: list[dict[str, Any]]) -> dict[str, Any]:
    """A long stream's sessions share bars, which show their mean."""
    each = -(-len(sessions) // MOST_BARS)
    groups = [sessions[start : start + each] for start in range(0, len(sessions), each)]
    heights = [sum(row["flagged"] for row in group) / len(group) for group in groups]
    up, width = Axis.around([0, 5, *heights], 170, 10), 840 / max(len(groups), 12)
    bars = [
        {"x": f"{50 + width * (number + 0.5):.1f}", "y": up.at(height), "flags": height}
        | {"first": group[0]["number"], "last": group[-1]["number"]}
        for number, (group, height) in enumerate(zip(groups, heights, strict=True))
    ]
    return {"up": up.ticks(), "bars": bars, "labelled": bars[:: -(-len(bars) // 12)], "width": f"{width * 0.8:.1f}"}


def _evaluation(project: Project, pk: int) -> dict[str, Any] | None:
    detection = project.detections.defer("memory").filter(pk=pk).first()
    return evaluate(detection) if detection else None


@project_page(Can.READ)
def detection_page(request: ProjectRequest, project: Project, pk: int) -> HttpResponse:
    detection = _detection(project, pk)
    gold = sum(count.items for count in gold_counts(project))
    found = kept(
        _evaluation, project, pk, items=max(gold // 3, detection.session_count * 5, detection.post_count // 20)
    )
    figures, tab = found.figures or {"by_session": []}, request.GET.get("show")
    context = {"detection": detection, "figures": figures, "show": tab, "state": describe_detection(detection)}
    context["kept"] = found
    context["chart"] = _chart(figures["by_session"]) if figures["by_session"] else None
    if tab == "sessions":
        context["page"] = page = Paginator(figures["by_session"][::-1], 100).get_page(request.GET.get("page"))
        for row in page:
            row["began_at"] = parse_datetime(row["began_at"] or "")
    else:
        items = Item.objects.filter(post=OuterRef("post"), round__in=project.rounds.all()).order_by("-is_gold")
        flags = best_flags(detection).annotate(gold=Subquery(items.values("label")[:1]))
        pages = Paginator(flags, ON_A_PAGE)
        pages.count = detection.flags.count()  # from an index alone; a takedown deletes a post's flags
        context["page"] = page = pages.get_page(request.GET.get("page"))
        context["flags"] = [(flag, present(flag.post, project)) for flag in page]
    return render(request, "detection/detection.html", context)


@project_page(Can.READ)
def keywords(request: ProjectRequest, project: Project, pk: int) -> HttpResponse:
    detection = _detection(project, pk)
    return render(request, "detection/_keywords.html", {"detection": detection, "words": offered_keywords(detection)})


@project_page(Can.READ)
def scores(request: ProjectRequest, project: Project, pk: int) -> HttpResponseBase:
    chunks = table_chunks(score_table(_detection(project, pk)), "csv")
    return attachment(chunks, f"{project.slug}-detection-{pk}", "csv")


@project_page(Can.MANAGE)
@require_POST
def act(request: ProjectRequest, project: Project, pk: int) -> HttpResponse:
    detection, action, count = _detection(project, pk), request.POST.get("action"), request.POST.get("count", "")[:9]
    with refusals_on(request):
        if action == "send":
            if not count.isdecimal() or not 0 < int(count) <= MOST_TO_SEND:
                raise Refusal(f"Send from 1 to {MOST_TO_SEND:,} posts at a time.")
            sent = send_flags(detection, int(count))
            rest = " The other flags, or copies of them, are queued, labelled or in the test split." * (
                sent < int(count)
            )
            messages.success(request, f"Sent {counted(sent, 'post')} to the annotators.{rest}")
        elif action == "adopt":
            added = adopt_keywords(detection, request.POST.getlist("word"))
            messages.success(request, f"Added {counted(added, 'keyword')} to “{detection.lexicon}”.")
        elif action == "pause":
            pause(detection)
        elif action == "resume":
            resume(detection, request.user)
        elif action == "remove":
            remove(detection)
            return redirect("detections", project.slug)
    return redirect(detection)


urlpatterns = [
    path("p/<slug>/detection/", detections, name="detections"),
    path("p/<slug>/detection/<int:pk>/", detection_page, name="detection"),
    path("p/<slug>/detection/<int:pk>/keywords/", keywords, name="detection-keywords"),
    path("p/<slug>/detection/<int:pk>/scores.csv", scores, name="detection-scores"),
    path("p/<slug>/detection/<int:pk>/act/", act, name="detection-act"),
]
tabs = [Tab(35, "Detection", "detections", Can.READ, "Posts")]
