"""Rounds: creating and steering them, filling them from other rounds, and discussing their disagreements."""

from dataclasses import asdict
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from annotation.display import present
from annotation.kept import kept
from annotation.models import Assignment, Round
from annotation.quality.counts import item_counts
from annotation.queue.people import annotator_for
from annotation.queue.resolution import SETTLED_BY
from annotation.schemes.loading import scheme_of
from annotation.schemes.wording import label_title
from annotation.study.pilots import disagreements, open_for_discussion
from annotation.study.rounds import PILOT, create_round, describe_round, update_round, who_may_label
from annotation.study.sending import Filter, matching
from tiebreak.jobs.lifecycle import start_job
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab
from tiebreak.web import refusals_on

TOPICS_ON_A_PAGE = 50


def _people_field(project: Project) -> forms.Field:
    members = User.objects.filter(pk__in=[user.pk for user in who_may_label(project)]).order_by("username")
    help_text = "Tick nobody to have all who label."
    return forms.ModelMultipleChoiceField(
        members, required=False, widget=forms.CheckboxSelectMultiple, help_text=help_text
    )


def _versions(project: Project) -> list[tuple[int, str]]:
    return [(n, f"Version {n}") for n in project.guidelines.order_by("-number").values_list("number", flat=True)]


class NewRoundForm(forms.Form):
    name = forms.CharField(help_text="Latin letters, digits, - and _.")
    purpose = forms.ChoiceField(
        choices=[
            ("pilot", "Pilot: everyone labels the same posts, and no gold results"),
            ("gold", "Gold: two votes and a tie-break"),
        ],
        initial="pilot",
        widget=forms.RadioSelect,
    )

    def __init__(self, project: Project, data: Any) -> None:
        super().__init__(data)
        self.fields["people"] = _people_field(project)


class SettingsForm(forms.Form):
    """Leaves out what cannot apply where everyone labels each post."""

    guideline = forms.TypedChoiceField(label="Guidelines", coerce=int)
    votes_per_item = forms.IntegerField(label="Votes per post", help_text="For posts queued from now on.")
    tie_break = forms.BooleanField(label="Ask a third person when two votes differ", required=False)
    finish_only = forms.BooleanField(label="Only finish posts that have a vote", required=False)
    quota = forms.IntegerField(required=False, help_text="The most posts that one person labels. Empty: no limit.")

    def __init__(self, round: Round, data: Any) -> None:
        super().__init__(data, initial=vars(round) | {"people": round.people.all()})
        self.fields["guideline"].choices = _versions(round.project)  # type: ignore[attr-defined]
        self.fields["people"] = _people_field(round.project)
        if not round.votes_per_item and round.items.exists():
            self.fields["people"] = forms.ModelMultipleChoiceField(
                round.people.order_by("username"),
                widget=forms.CheckboxSelectMultiple,
                help_text="Untick someone to finish without them. Their votes stay, and they cannot come back.",
            )
        for name in () if round.votes_per_item else ("votes_per_item", "tie_break", "quota"):
            del self.fields[name]


class FilterForm(forms.Form):
    def __init__(self, target: Round, data: Any) -> None:
        super().__init__(data, auto_id="filter_%s")
        project, anything = target.project, [("", "Any")]
        others = [
            (name, f"Round {name}") for name in project.rounds.exclude(pk=target.pk).values_list("name", flat=True)
        ]
        labels = [(path, path) for path in scheme_of(project).answers]
        self.fields = {
            "source": forms.ChoiceField(label="From", choices=[("", "Gold labels"), *others]),
            "label": forms.ChoiceField(choices=anything + labels, help_text="This label, or one below it."),
            "any_vote": forms.BooleanField(label="One vote with that label is enough"),
            "guideline": forms.TypedChoiceField(
                label="Labelled under guidelines",
                choices=[*anything, *_versions(project)],
                coerce=int,
                empty_value=None,
            ),
            "settled_by": forms.ChoiceField(choices=anything + [(way, way) for way in SETTLED_BY]),
        }
        for field in self.fields.values():
            field.required = False


@project_page(Can.MANAGE)
def rounds(request: ProjectRequest, project: Project) -> HttpResponse:
    form = NewRoundForm(project, request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            given = form.cleaned_data
            round = create_round(
                project, given["name"], given["people"], **PILOT if given["purpose"] == "pilot" else {}
            )
            return redirect("round", project.slug, round.name)
    listed = [describe_round(round) for round in project.rounds.order_by("pk")]
    return render(request, "study/rounds.html", {"form": form, "rounds": listed})


@project_page(Can.MANAGE)
def one_round(request: ProjectRequest, project: Project, name: str) -> HttpResponse:
    round = get_object_or_404(project.rounds, name=name)
    settings = SettingsForm(round, request.POST if "save" in request.POST else None)
    if settings.is_valid():
        with refusals_on(settings):
            update_round(round, **settings.cleaned_data)
            messages.success(request, "Saved.")
            return redirect("round", project.slug, name)
    asked = request.POST if "send" in request.POST else request.GET if "count" in request.GET else None
    wanted, matches = FilterForm(round, asked), None
    if wanted.is_valid():
        chosen = Filter(**wanted.cleaned_data)
        if "send" in request.POST:
            return redirect(
                start_job("send-to-round", project, {"round": name, "filter": asdict(chosen)}, request.user)
            )
        matches = kept(_matches, project, round.pk, asdict(chosen))
    done = kept(_labelled, project, round.pk)
    people = who_may_label(project) if round.open_to_all else round.people.order_by("username")
    context = {
        "round": describe_round(round),
        "settings": settings,
        "wanted": wanted,
        "matches": matches,
        "done": done,
        "people": [
            (user, (done.figures or {}).get(str(user.pk), 0), round.own_quotas.get(str(user.pk))) for user in people
        ],
    }
    return render(request, "study/round.html", context)


def _matches(project: Project, round: int, chosen: dict[str, Any]) -> int:
    return matching(project.rounds.get(pk=round), Filter(**chosen)).count()


def _labelled(project: Project, round: int) -> dict[str, int]:
    """By account."""
    votes = Assignment.objects.filter(item__round=round, state=Assignment.State.VOTED)
    return {str(user): count for user, count in votes.values_list("annotator__user").annotate(Count("pk"))}


@project_page(Can.MANAGE)
@require_POST
def steer(request: ProjectRequest, project: Project, name: str) -> HttpResponse:
    round = get_object_or_404(project.rounds, name=name)
    with refusals_on(request):
        if "paused" in request.POST:
            update_round(round, paused=request.POST["paused"] == "1")
        else:
            people = {str(user.pk): user for user in who_may_label(project) if str(user.pk) in request.POST}
            form = forms.Form(request.POST)
            form.fields = {key: forms.IntegerField(required=False) for key in people}
            if form.is_valid():
                update_round(round, own_quotas={people[key]: quota for key, quota in form.cleaned_data.items()})
                messages.success(request, "Saved.")
            else:
                messages.error(request, "A quota is a whole number, or empty.")
    return redirect("round", project.slug, name)


@project_page(Can.MANAGE)
def discuss(request: ProjectRequest, project: Project, name: str) -> HttpResponse:
    round, reader = get_object_or_404(project.rounds, name=name), annotator_for(project, request.user)
    items = sum(count.items for count in item_counts([round]) if count.votes > 1)
    divided = kept(_divided, project, round.pk, reader.pk, round.paused, items=items)
    page = Paginator(divided.figures or [], TOPICS_ON_A_PAGE).get_page(request.GET.get("page"))
    still = list(disagreements(round, reader).filter(pk__in=list(page)).values_list("pk", flat=True))
    topics, scheme = open_for_discussion(still, reader), scheme_of(project)
    for topic in topics:
        topic["shown"] = present(topic["item"].post, project)
        topic["camps"] = [(label_title(scheme, label), people) for label, people in topic["camps"]]
    context = {"round": describe_round(round), "page": page, "topics": topics, "kept": divided}
    return render(request, "study/discuss.html", context)


def _divided(project: Project, round: int, reader: int, paused: bool) -> list[int]:
    """`paused` only tells kept lists apart."""
    items = disagreements(project.rounds.get(pk=round), project.annotators.get(pk=reader))
    return list(items.values_list("pk", flat=True))


urlpatterns = [
    path("p/<slug>/rounds/", rounds, name="rounds"),
    path("p/<slug>/rounds/<slug:name>/", one_round, name="round"),
    path("p/<slug>/rounds/<slug:name>/steer/", steer, name="steer-round"),
    path("p/<slug>/rounds/<slug:name>/discuss/", discuss, name="discuss"),
]
tabs = [Tab(70, "Rounds", "rounds", Can.MANAGE, "Set-up")]
