"""Agreement in a round, and the posts behind its figures."""

from collections import Counter
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from django.db.models import Exists, Min, OuterRef, Q
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone

from annotation.agreement.levels import Level, distinct_levels, level_named
from annotation.display import present
from annotation.models import Item, Round, Vote
from annotation.pages.overview import chosen_round
from annotation.quality.agreement import MOST_PEOPLE, Agreement, compare, names_in, pair_figures, pair_matrix
from annotation.quality.cells import Cell
from annotation.quality.charts import shade, trend_chart
from annotation.quality.counts import item_counts
from annotation.queue.people import annotator_for, labellers
from annotation.queue.voting import reveal
from annotation.tallies import UNFINISHED, votes_in
from collection.scanning import NEWEST
from tiebreak.database import consistent_read, unindexed
from tiebreak.errors import Refusal
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab

MOST_CHOSEN = 24
MOST_CLASSES = 30
POSTS_PER_PAGE = 50


class Selection:
    """The round, arm, level and people that the address asks for."""

    def __init__(self, request: ProjectRequest) -> None:
        self.rounds = list(request.project.rounds.order_by("pk"))
        round = chosen_round(request, self.rounds, item_counts(self.rounds))
        try:
            self.agreement = Agreement(round, request.GET.get("arm", ""))
            self.level = level_named(self.agreement.scheme, request.GET.get("level", "A"))
        except Refusal as refusal:
            raise Http404(str(refusal)) from None
        self.names = names_in(request.project, Can.MANAGE.held_by(request.role))
        self.query = urlencode({"round": round.name, "arm": self.agreement.arm, "level": self.level.name})
        self.chosen = sorted(one for one in self.agreement.people if str(one) in request.GET.getlist("person"))

    def by_name(self, people: Sequence[int]) -> dict[int, str]:
        return {one: self.names[one] for one in sorted(people, key=lambda one: self.names[one].casefold())}


@project_page(Can.READ)
def agreement_page(request: ProjectRequest, project: Project) -> HttpResponse:
    with consistent_read():
        selection = Selection(request)
        agreement, level = selection.agreement, selection.level
        comparison = compare(level, agreement.patterns)
        people = selection.chosen[:MOST_CHOSEN] if selection.chosen[1:] else agreement.people[:MOST_PEOPLE]
        periods = [period for period in agreement.trend(level) if period["items"]]
        published = project.guidelines.filter(number__gt=1).values_list("number", "created_at")
        context = {
            "selection": selection,
            "agreement": agreement,
            "level": level,
            "levels": [
                compare(one, agreement.patterns).summary(library=False) for one in distinct_levels(agreement.scheme)
            ],
            "classes": comparison.by_class() if comparison.item_count else [],
            "matrix": _matrix(**comparison.confusion()),
            "everyone": [(str(pk), name, pk in people) for pk, name in selection.by_name(agreement.people).items()],
            "shown": len(people),
            "most_chosen": MOST_CHOSEN,
            "heat_map": _heat_map(selection, people),
            "periods": periods,
            "chart": trend_chart(periods, {number: timezone.localdate(when) for number, when in published}),
            "guidelines": [version for version in agreement.guidelines(level) if version["items"]],
            "by_round": _by_round(selection.rounds, level),
        }
    return render(request, "quality/agreement.html", context)


def _matrix(classes: list[str], items: list[list[int]]) -> list[tuple[str, list[tuple[str, int, int]]]]:
    """Of the commonest classes. A cell is shaded by its share of the row."""
    totals = [sum(row) for row in items]
    sizes = Counter({n: totals[n] + sum(row[n] for row in items) for n in range(len(classes))})
    used = sorted(n for n, size in sizes.most_common(MOST_CLASSES) if size)

    def cell(row: int, column: int) -> tuple[str, int, int]:
        posts = items[row][column]
        return urlencode({"row": classes[row], "column": classes[column]}), posts, shade(posts / max(totals[row], 1))

    return [(classes[row], [cell(row, column) for column in used]) for row in used]


def _heat_map(selection: Selection, people: Sequence[int]) -> dict[str, Any]:
    """The lower triangle of everyone against everyone."""
    pairs = pair_figures(selection.level, selection.agreement.pair_labels(people))
    names = list(selection.by_name(people).items())

    def cell(one: int, other: int) -> dict[str, Any] | None:
        figures = pairs.get((min(one, other), max(one, other)))
        return figures and figures | {"shade": shade(figures["cohen"]), "query": f"person={one}&person={other}"}

    rows = [(name, [cell(pk, other) for other, _ in names[:n]]) for n, (pk, name) in enumerate(names)]
    return {"columns": [name for _, name in names[:-1]], "rows": rows[1:]}


def _by_round(rounds: list[Round], level: Level) -> list[tuple[Round, dict[str, Any]]]:
    begun = sorted((Agreement(round) for round in rounds if rounds[1:]), key=lambda one: one.day(Min) or 0)
    figures = [(one.round, compare(level, one.patterns).brief()) for one in begun]
    return [(round, found) for round, found in figures if found["items"]]


@project_page(Can.READ)
def pair_page(request: ProjectRequest, project: Project) -> HttpResponse:
    selection = Selection(request)
    labels = selection.agreement.pair_labels(selection.chosen) if len(selection.chosen) == 2 else {}
    if not labels:
        raise Http404("These two share no post here.")
    [(pair, counts)] = labels.items()
    context = {
        "selection": selection,
        "names": [selection.names[person] for person in pair],
        "levels": [(one, pair_figures(one, labels).get(pair)) for one in distinct_levels(selection.agreement.scheme)],
        "matrix": _matrix(**pair_matrix(selection.level, counts)),
        "pair_query": f"&person={pair[0]}&person={pair[1]}",
    }
    return render(request, "quality/pair.html", context)


@project_page(Can.READ)
def posts_page(request: ProjectRequest, project: Project) -> HttpResponse:
    selection = Selection(request)
    agreement, pair = selection.agreement, selection.chosen if len(selection.chosen) == 2 else []
    cell = Cell(selection.level, request.GET.get("row", ""), request.GET.get("column", ""), pair)
    before = request.GET.get("before", "")
    if not {cell.row, cell.column} <= {*cell.level.classes, *agreement.scheme.answers} or len(before) > 18:
        raise Http404("No such cell.")
    items = Item.objects.filter(unindexed("round", agreement.round.pk), Q(arm=agreement.arm) if agreement.arm else Q())
    in_any_round = Item.objects.filter(round__in=selection.rounds)
    stays_blind = any(labellers(round).contains(request.user) for round in selection.rounds)
    if stays_blind:
        items = items.exclude(Exists(in_any_round.filter(post=OuterRef("post"), state__in=UNFINISHED)))
    found, older = cell.search(items, agreement.scheme, POSTS_PER_PAGE, int(before) if before.isdecimal() else NEWEST)
    shown = Item.objects.filter(pk__in=found)
    if Can.LABEL.held_by(request.role):
        voted = Exists(Vote.objects.filter(item=OuterRef("pk"), annotator__user=request.user))
        swayed = in_any_round.filter(Q(state__in=UNFINISHED) | voted, post__in=shown.values("post"))
        if swayed.exists():
            reveal(swayed, annotator_for(project, request.user))
    names = selection.names
    context = {
        "selection": selection,
        "cell": cell,
        "names": [names[person] for person in pair],
        "stays_blind": stays_blind,
        "posts": [
            (
                item,
                present(item.post, project),
                [(names.get(person, ""), label) for person, label in votes_in(item.first_votes)],
            )
            for item in shown.select_related("post").order_by("-pk")
        ],
        "before": older,
        "still_looking": older and len(found) < POSTS_PER_PAGE,
    }
    return render(request, "quality/posts.html", context)


urlpatterns = [
    path("p/<slug>/agreement/", agreement_page, name="agreement"),
    path("p/<slug>/agreement/pair/", pair_page, name="agreement-pair"),
    path("p/<slug>/agreement/posts/", posts_page, name="agreement-posts"),
]
tabs = [Tab(40, "Agreement", "agreement", Can.READ, "Quality")]
