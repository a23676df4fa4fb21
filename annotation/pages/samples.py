from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from annotation.kept import kept
from annotation.sampling.drawing import check_plan, count_without_gold
from annotation.sampling.prevalence import find_prevalence
from annotation.sampling.report import arms_of, notes_on
from annotation.sampling.top_up import MOST_OPEN, check_top_up, describe_top_up, keep_topped_up, stop_top_up
from annotation.sampling.yields import yield_bars
from annotation.schemes.loading import scheme_of
from collection.models import Sample
from collection.sampling.plan import OFFENSIVE, UNCERTAIN, Plan
from tiebreak.jobs.lifecycle import start_job
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab
from tiebreak.web import refusals_on

MOST_UNASKED = 5000  # posts that “Queue everything” takes without asking, since they cannot be put back
DAY = forms.DateInput({"type": "date"})
CHOICES = {
    "languages": "Languages: {}",
    "sources": "Sources: {}",
    "since": "From {}",
    "until": "Until {}",
    "min_length": "At least {} characters",
    "max_length": "At most {} characters",
    "per_author": "At most {} per author",
    "term_share": "No term in over {:.3g}%",
    "balance": "Balanced categories",
    "examples": "Examples: {}",
}


class DrawForm(forms.Form):
    random = forms.IntegerField(label="Random posts", min_value=0)
    lexicon = forms.ChoiceField(label="Lexicon")
    size = forms.IntegerField(label="Matching posts", min_value=0)
    term_percent = forms.FloatField(label="Largest share of one term, in %", min_value=0, max_value=100)
    balance = forms.BooleanField(label="Balance the categories")
    model = forms.IntegerField(label="Picked posts", min_value=0)
    aim = forms.ChoiceField(label="Those that are")
    examples = forms.CharField(
        widget=forms.Textarea({"rows": 2, "dir": "auto"}),
        help_text="Optional: texts like those to look for, one to a line.",
    )
    top_up_below = forms.IntegerField(
        label="Keep the queue topped up",
        min_value=1,
        max_value=MOST_OPEN,
        help_text="Draw so again below this many open posts. Empty: draw once.",
    )
    round = forms.ChoiceField()
    seed = forms.IntegerField(min_value=0, help_text="Empty: a fresh one, which is recorded.")
    per_author = forms.IntegerField(label="Most posts by one author", min_value=1)
    languages = forms.CharField(help_text="Codes such as fa, en. Untagged posts are judged by their text.")
    since = forms.DateField(label="Posted from", widget=DAY)
    until = forms.DateField(label="Posted until", widget=DAY)
    min_length = forms.IntegerField(label="Fewest characters", min_value=1)
    max_length = forms.IntegerField(label="Most characters", min_value=1)
    sources = forms.TypedMultipleChoiceField(
        coerce=int, widget=forms.CheckboxSelectMultiple, label="Only these sources"
    )

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        scheme = scheme_of(project)
        labels = [(path, f"most likely {path}") for path in scheme.answers if scheme.is_offensive(path)]
        choices = {
            "aim": [(OFFENSIVE, "most likely offensive"), (UNCERTAIN, "most uncertain"), *labels],
            "lexicon": project.lexicons.order_by("name").values_list("name", "name"),
            "round": project.rounds.order_by("pk").values_list("name", "name"),
            "sources": project.origins.filter(pending=False).order_by("pk").values_list("pk", "name"),
        }
        for name, field in self.fields.items():
            field.required = False
            if isinstance(field, forms.ChoiceField):
                field.choices = list(choices[name])

    def plan(self, everything: bool) -> Plan:
        given = {name: value for name, value in self.cleaned_data.items() if value or (name, value) == ("seed", 0)}
        given |= {name: given[name].isoformat() for name in ("since", "until") if name in given}
        given["languages"] = given.get("languages", "").replace(",", " ").split()
        if "size" not in given:
            given.pop("lexicon", None)
        given["examples"] = [line.strip() for line in given.get("examples", "").splitlines() if line.strip()]
        given.pop("top_up_below", None)
        if "model" not in given:
            given.pop("aim", None)
        if "term_percent" in given:
            given["term_share"] = given.pop("term_percent") / 100
        return Plan(all=everything, **given)


def _choices(sample: Sample) -> list[str]:
    plan = sample.design.get("plan", {})
    shown = plan | {name: ", ".join(plan.get(name, ())) for name in ("languages", "sources")}
    shown["term_share"] = 100 * plan.get("term_share", 0)
    return [wording.format(shown[name]) for name, wording in CHOICES.items() if name in plan]


@project_page(Can.READ, post=Can.MANAGE)
def samples(request: ProjectRequest, project: Project) -> HttpResponse:
    posted = request.POST if request.method == "POST" else None
    form = DrawForm(project, posted, initial={name: request.GET.get(name) for name in ("lexicon", "round")})
    if "stop_top_up" in request.POST:
        stop_top_up(project)
        return redirect("samples", project.slug)
    to_confirm = 0
    if form.is_valid():
        with refusals_on(form):
            plan = form.plan(everything="all" in request.POST)
            round, _ = check_plan(project, plan)
            if below := form.cleaned_data["top_up_below"]:
                check_top_up(plan, below)
            if plan.all and request.POST["all"] != "confirmed":
                to_confirm = count_without_gold(round)
            if to_confirm <= MOST_UNASKED:
                job = start_job(plan.job, project, plan.given(), request.user)
                if below:
                    keep_topped_up(project, plan, below, job)
                return redirect(job)
    finished = project.samples.exclude(state=Sample.State.DRAWING).order_by("-pk")
    page = Paginator(finished, 20).get_page(request.GET.get("page"))
    context = {
        "form": form,
        "to_confirm": to_confirm,
        "page": page,
        "rows": [(sample, arms_of(sample), _choices(sample), notes_on(sample)) for sample in page],
        "prevalence": find_prevalence(project, kept),
        "yields": yield_bars(project),
        "top_up": describe_top_up(project),
        "has_posts": project.posts.exists(),
        "has_lexicons": project.lexicons.exists(),
    }
    return render(request, "annotation/samples.html", context)


urlpatterns = [path("p/<slug>/samples/", samples, name="samples")]
tabs = [Tab(34, "Samples", "samples", Can.READ, "Posts")]
