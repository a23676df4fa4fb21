"""The first page of a project. It asks for itself again every few seconds."""

from typing import Any

from django.db.models import Count, Exists, OuterRef
from django.db.models.fields.json import KT
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import path
from xxhash import xxh3_64_hexdigest

from annotation.agreement.levels import scheme_levels
from annotation.kept import kept
from annotation.models import Item, Release, Round
from annotation.quality import progress
from annotation.quality.agreement import MOST_PEOPLE, Agreement, compare, names_in, pair_figures
from annotation.quality.counts import ItemCount, item_counts
from annotation.queue.access import stuck_items
from annotation.queue.people import labellers
from annotation.sampling.prevalence import find_prevalence
from annotation.schemes.loading import current_version
from collection.models import Post, Split
from tiebreak.database import consistent_read
from tiebreak.jobs.models import Job
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab

MOST_PAIRS = 6
UNFINISHED = (Item.State.OPEN, Item.State.TIE_BREAK)
WAYS = {"agreement": "agreement", "majority": "majority", "adjudication": "an adjudicator", "single": "one vote"}


def chosen_round(request: ProjectRequest, rounds: list[Round], counts: list[ItemCount]) -> Round:
    """The one asked for. Or else, of those in `counts`, the first that yields gold, or the latest pilot."""
    if name := request.GET.get("round"):
        for round in rounds:
            if round.name == name:
                return round
        raise Http404("No such round.")
    queued = {count.round_id for count in counts if count.settled_by != "import"}
    in_use = queued or {count.round_id for count in counts}
    used = [round for round in rounds if round.pk in in_use] or rounds[:1]
    return next((round for round in used if round.yields_gold), used[-1])


@project_page(Can.READ)
def overview(request: ProjectRequest, project: Project) -> HttpResponse:
    with consistent_read():
        context = _context(request, project)
    if context["progress"].queued and context["gold"]:
        context["prevalence"] = find_prevalence(project, kept)
    live = render_to_string("quality/_overview.html", context, request)
    version = xxh3_64_hexdigest(live.encode())
    if request.GET.get("seen") == version and "HX-Request" in request.headers:
        return HttpResponse(status=204)  # so the reader keeps their selection and focus
    return render(request, "quality/overview.html", {"live": live, "version": version})


def _context(request: ProjectRequest, project: Project) -> dict[str, Any]:
    rounds, scheme = list(project.rounds.order_by("pk")), current_version(project.pk).scheme
    counts = item_counts(rounds)
    running = {round.pk for round in rounds if not round.paused}
    waiting = [count for count in counts if count.round_id in running and count.state in UNFINISHED]
    round = chosen_round(request, rounds, waiting or counts)
    done = progress.Progress.of([count for count in counts if count.round_id == round.pk])
    yielding = {round.pk for round in rounds if round.yields_gold}
    classes = progress.gold_by_class(counts)
    gold = sum(count.items for count in counts if count.is_gold)
    people = labellers(round).count()
    stuck = dict(stuck_items(round).values_list("state").annotate(Count("pk"))) if done.remaining else {}
    return _agreement(round, Can.MANAGE.held_by(request.role)) | {
        "rounds": rounds,
        "round": round,
        "progress": done,
        "ways": [(words, done.settled_by[way]) for way, words in WAYS.items() if done.settled_by[way]],
        "people": people,
        **_next_step(project, round, done, people, gold),
        "stuck_tie_breaks": stuck.get(Item.State.TIE_BREAK, 0),
        "stuck_open": stuck.get(Item.State.OPEN, 0),
        "forecast": None if round.paused or project.archived_at else progress.forecast(round, done.remaining),
        "gold": gold,
        "classes": [
            (path, classes[path].total() / gold, [classes[path][split] for split in Split.values])
            for path in scheme.answers
            if path in classes
        ],
        "thin": progress.thin_test_classes(scheme, [count for count in counts if count.round_id in yielding]),
        "fewest_to_score": progress.FEWEST_TO_SCORE,
    }


def _agreement(round: Round, named: bool) -> dict[str, Any]:
    agreement = Agreement(round)
    levels = scheme_levels(agreement.scheme)
    names = names_in(round.project_id, named)
    labels = agreement.pair_labels(agreement.people[:MOST_PEOPLE])
    busiest = {pair: labels[pair] for pair in sorted(labels, key=lambda pair: -labels[pair].total())[:MOST_PAIRS]}
    by_level = [pair_figures(level, busiest) for level in levels]
    return {
        "levels": [compare(level, agreement.patterns).summary(library=False) for level in levels],
        "pairs": [([names[one] for one in pair], [found.get(pair) for found in by_level]) for pair in sorted(busiest)],
        "more_pairs": len(labels) > MOST_PAIRS or len(agreement.people) > MOST_PEOPLE,
    }


def _next_step(project: Project, round: Round, done: progress.Progress, people: int, gold: int) -> dict[str, Any]:
    if project.archived_at:
        return {}
    if step := _labelling_step(project, round, done, people):
        return {"step": step}
    if not gold or not (done.queued or done.imported):
        return {"step": "sample"}
    # A release or a model from before the latest draw lacks its labels, unless that draw was for a pilot.
    draws = project.samples.alias(round=KT("design__plan__round"))
    for_gold = draws.filter(round__in=project.rounds.filter(yields_gold=True).values("name"))
    fresh = ~Exists(for_gold.filter(created_at__gt=OuterRef("created_at")))
    if release := project.releases.filter(fresh, state=Release.State.READY).select_related("snapshot").last():
        return {"step": "publish", "release": release}
    trained = project.jobs.filter(fresh, kind="train", state=Job.State.DONE).exists()
    return {"step": "release" if trained else "train"}


def _labelling_step(project: Project, round: Round, done: progress.Progress, people: int) -> str:
    """Empty if nothing waits for an annotator or an adjudicator."""
    if not done.queued:
        return "" if done.imported or Post.objects.pool(project).exists() else "import"
    if not done.remaining:
        return "discuss" if not round.yields_gold else "adjudicate" if done.states[Item.State.DISPUTED] else ""
    if round.paused:
        return "resume"
    if people < (round.votes_per_item or 1):
        return "invite"
    return "finish" if done.first_votes else "label"


urlpatterns = [path("p/<slug>/overview/", overview, name="overview")]
tabs = [Tab(10, "Overview", "overview", Can.READ)]
