"""Each annotator's figures, and the hours that they worked."""

from itertools import accumulate

from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.urls import path

from annotation.agreement.levels import distinct_levels
from annotation.gold.downloads import attachment, table_chunks
from annotation.kept import kept
from annotation.quality.annotators import annotators_in
from annotation.quality.hours import hours_table
from annotation.schemes.loading import current_version
from tiebreak.errors import Refusal
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab

HUES = 8


@project_page(Can.READ)
def annotators(request: ProjectRequest, project: Project) -> HttpResponse:
    named, scheme = Can.MANAGE.held_by(request.role), current_version(project.pk).scheme
    round, level = request.GET.get("round", ""), request.GET.get("level", "A")
    try:
        found = annotators_in(project, round, level, named, kept)
    except Refusal as refusal:
        raise Http404(str(refusal)) from None
    people = found.figures
    used = [label for label in scheme.answers if any(label in person["labels"] for person in people)]
    hues = {label: place % HUES for place, label in enumerate(used)}
    bars = [
        [
            (label, hues[label], count, start)
            for (label, count), start in zip(mix.items(), accumulate(mix.values(), initial=0), strict=False)
        ]
        for mix in (person["labels"] for person in people)
    ]
    context = {
        "report": {"round": round, "level": level},
        "kept": found,
        "people": list(zip(people, bars, strict=True)),
        "hues": list(hues.items()),
        "rounds": list(project.rounds.order_by("pk")),
        "levels": distinct_levels(scheme),
        "has_controls": any(person["control"] for person in people),
    }
    return render(request, "quality/annotators.html", context)


@project_page(Can.READ)
def hours(request: ProjectRequest, project: Project) -> StreamingHttpResponse:
    table = hours_table(project, Can.MANAGE.held_by(request.role))
    return attachment(table_chunks(table, "csv"), f"{project.slug}-hours", "csv")


urlpatterns = [
    path("p/<slug>/annotators/", annotators, name="annotators"),
    path("p/<slug>/annotators/hours.csv", hours, name="hours"),
]
tabs = [Tab(41, "Annotators", "annotators", Can.READ, "Quality")]
