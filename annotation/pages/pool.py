from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from annotation.models import Item
from annotation.schemes.loading import scheme_of
from collection.models import Post, Sample
from collection.scanning import NEWEST, Found, newest
from collection.search import SEGMENT, indexed_until, phrases_in, search
from collection.text.matching import Matcher
from tiebreak.jobs.lifecycle import start_job
from tiebreak.jobs.models import Job
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab

PAGE = 50
STATES = {
    "unqueued": "Not queued",
    "open": "Waiting for votes",
    "tie-break": "Waiting for a tie-break",
    "disputed": "Waiting for an adjudicator",
    "unusable": "Unusable",
    "gold": "Any gold label",
}


class PoolForm(forms.Form):
    q = forms.CharField(label="Words, “a phrase” or an id", max_length=500, widget=forms.SearchInput({"dir": "auto"}))
    source = forms.ChoiceField()
    sample = forms.ChoiceField()
    state = forms.ChoiceField(label="Label")
    before = forms.IntegerField(min_value=1, max_value=NEWEST)

    def __init__(self, project: Project, data: Any) -> None:
        super().__init__(data)
        samples = project.samples.exclude(state=Sample.State.DRAWING).order_by("-pk").values_list("pk", flat=True)
        choices = {
            "source": project.origins.filter(pending=False).order_by("-pk").values_list("pk", "name"),
            "sample": [("none", "Not drawn"), *((pk, f"Sample {pk}") for pk in samples)],
            "state": [*STATES.items(), *((f"gold:{path}", path) for path in scheme_of(project).answers)],
        }
        for name, field in self.fields.items():
            field.required = False
            if isinstance(field, forms.ChoiceField):
                field.choices = [("", "All"), *choices[name]]


def _filtered(project: Project, source: str, sample: str, state: str) -> QuerySet[Post]:
    posts = Post.objects.pool(project)
    if source:
        posts = posts.filter(origin=int(source))
    if sample:
        posts = posts.filter(pick=None) if sample == "none" else posts.filter(pick__sample=int(sample))
    items = Item.objects.filter(round__in=list(project.rounds.all()))
    if state == "unqueued":
        return posts.filter(~Exists(items.filter(post=OuterRef("pk"))))
    if state.startswith("gold"):
        label = state.partition(":")[2]
        items = items.filter(Q(label=label) | Q(label__startswith=f"{label}/") if label else Q(), is_gold=True)
    elif state:
        items = items.filter(state=state)
    return posts.filter(Exists(items.filter(post=OuterRef("pk")))) if state else posts


def find_posts(project: Project, chosen: dict[str, Any], phrases: list[str], size: int = PAGE) -> Found:
    posts, before = _filtered(project, chosen["source"], chosen["sample"], chosen["state"]), chosen["before"] or NEWEST
    if not chosen["q"]:
        return newest(posts.values_list("pk"), project.posts.all(), size, before)
    found = search(project, posts, phrases, size, before) if phrases else Found([], None)
    by_id = list(posts.filter(key=chosen["q"]).values_list("pk", flat=True))
    return found._replace(ids=by_id * (before == NEWEST) + [pk for pk in found.ids if pk not in by_id])


def _keep_index_up(project: Project) -> None:
    behind = project.posts.filter(pk__gt=indexed_until(project))[SEGMENT:].exists()
    if behind and not project.jobs.filter(kind="index", state__in=Job.UNFINISHED).exists():
        start_job("index", project, {})


@project_page(Can.READ)
def pool(request: ProjectRequest, project: Project) -> HttpResponse:
    form = PoolForm(project, request.GET)
    phrases = phrases_in(form.cleaned_data["q"]) if form.is_valid() else []
    found = find_posts(project, form.cleaned_data, phrases) if form.is_valid() else Found([], None)
    items = Prefetch("items", Item.objects.filter(round__in=project.rounds.all()).order_by("-is_gold", "-pk"))
    posts = project.posts.select_related("origin", "pick").defer("metadata").prefetch_related(items)
    by_id, matcher = posts.in_bulk(found.ids), Matcher(phrases)
    context = {
        "form": form,
        "rows": [(by_id[pk], matcher.pieces(by_id[pk].text) if phrases else None) for pk in found.ids],
        "before": found.before,
        "still_looking": found.before and len(found.ids) < PAGE,
    }
    if request.headers.get("HX-Request"):
        return render(request, "annotation/_pool_rows.html", context)
    _keep_index_up(project)
    hidden = sum(origin.posts.count() for origin in project.origins.filter(pending=True))
    size = project.posts.count() - project.removals.count() - hidden  # from indexes alone
    return render(request, "annotation/pool.html", context | {"size": size})


urlpatterns = [path("p/<slug>/pool/", pool, name="pool")]
tabs = [Tab(30, "Pool", "pool", Can.READ, "Posts")]
