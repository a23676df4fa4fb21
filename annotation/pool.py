"""Finding posts in the pool by their words, source, sample and label."""

from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.models import Item
from annotation.schemes.loading import scheme_of
from collection.models import Post, Sample
from collection.scanning import NEWEST, Found, newest
from collection.search import search
from tiebreak.projects.models import Project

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
