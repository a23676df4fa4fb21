"""The practice round and the hidden control items."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from annotation.display import present
from annotation.models import Round
from annotation.schemes.loading import scheme_of
from annotation.study import checks
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab
from tiebreak.web import refusals_on

POSTS_ON_A_PAGE = 50


class SwitchForm(forms.Form):
    on = forms.BooleanField(required=False)
    percent = forms.IntegerField()

    def __init__(self, round: Round, data: Any) -> None:
        super().__init__(data, initial={"on": not round.paused, "percent": round.percent})
        labels = ("Mix control posts into people's work", "Share of the posts handed out, %")
        if round.is_practice:
            labels = ("Everyone must pass before they label", "Pass mark, %")
        self.fields["on"].label, self.fields["percent"].label = labels


class AddForm(forms.Form):
    keys = forms.CharField(
        label="Post ids",
        help_text="One to a line. Adding a post again changes its answer.",
        widget=forms.Textarea({"rows": 2}),
    )

    def __init__(self, round: Round, data: Any) -> None:
        super().__init__(data)
        labels = [("", "Each post's gold label"), *((leaf, leaf) for leaf in scheme_of(round.project).leaves)]
        self.fields["label"] = forms.ChoiceField(label="Answer", choices=labels, required=False)
        if round.is_practice:
            self.fields["explanation"] = forms.CharField(
                max_length=2000, required=False, help_text="Shown after the answer."
            )

    def clean_keys(self) -> list[str]:
        return [key.strip() for key in self.cleaned_data["keys"].splitlines() if key.strip()]


class DrawForm(forms.Form):
    count = forms.IntegerField(label="Or draw this many gold posts at random", min_value=1, initial=20)


class RemoveForm(forms.Form):
    key = forms.CharField()


def _round(project: Project, kind: str) -> Round:
    if kind not in checks.USUAL_PERCENT:
        raise Http404
    return checks.check_round(project, kind)


@project_page(Can.MANAGE)
def controls(request: ProjectRequest, project: Project, kind: str = Round.Kind.CONTROL.value) -> HttpResponse:
    round, action = _round(project, kind), request.POST.get("do", "")
    given = {action: request.POST}
    actions: dict[str, tuple[forms.Form, Any]] = {
        "switch": (SwitchForm(round, given.get("switch")), checks.switch),
        "add": (AddForm(round, given.get("add")), checks.add_checks),
        "draw": (DrawForm(given.get("draw")), checks.draw_checks),
        "remove": (RemoveForm(given.get("remove")), checks.remove_check),
    }
    for form, act in actions.values():
        if form.is_valid():
            with refusals_on(request if action == "remove" else form):
                added = act(round, **form.cleaned_data)
                messages.success(request, f"Posts added or changed: {added:,}." if added else "Saved.")
                return redirect("controls", project.slug, kind)
    page = Paginator(checks.checks_in(round), POSTS_ON_A_PAGE).get_page(request.GET.get("page"))
    context = {name: form for name, (form, _) in actions.items()} | {
        "round": round,
        "page": page,
        "posts": [(item, present(item.post, project), score) for item, score in checks.scores_of_posts(list(page))],
        "people": checks.scores_of_people(round),
    }
    return render(request, "study/controls.html", context)


@project_page(Can.MANAGE)
@require_POST
def qualify(request: ProjectRequest, project: Project, pk: int) -> HttpResponse:
    act = checks.admit if "admit" in request.POST else checks.practise_again
    act(get_object_or_404(project.annotators, pk=pk))
    return redirect("controls", project.slug, Round.Kind.PRACTICE.value)


urlpatterns = [
    path("p/<slug>/controls/", controls, name="controls"),
    path("p/<slug>/controls/people/<int:pk>/", qualify, name="qualify"),
    path("p/<slug>/controls/<slug:kind>/", controls, name="controls"),
]
tabs = [Tab(43, "Controls", "controls", Can.MANAGE, "Quality")]
