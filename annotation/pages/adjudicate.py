from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotation.display import passage, present
from annotation.models import Item
from annotation.protection import needs_consent, protection_of
from annotation.queue.ledger import Ledger
from annotation.queue.people import annotator_for
from annotation.queue.voting import adjudicate
from annotation.schemes.loading import scheme_of
from annotation.schemes.tree import Scheme, prefixes
from annotation.schemes.wording import in_own_language, label_title
from annotation.screen import browser_setup, preferences_of, term_finder
from annotation.study.disputes import open_next, opinions, waiting
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab
from tiebreak.web import refusals_on, translated

KINDS = {
    "first": gettext_lazy("Vote"),
    "tie-break": gettext_lazy("Tie-break"),
    "extra": gettext_lazy("Extra vote"),
    "skip": gettext_lazy("Skipped"),
    "note": gettext_lazy("Flagged"),
}


class RulingForm(forms.Form):
    label = forms.CharField()
    reason = forms.CharField(max_length=2000, required=False)


def _choices(scheme: Scheme, ledger: Ledger) -> list[dict[str, Any]]:
    """Each label, with the place of each of its answers: the keys are those of the labelling screen."""
    places: dict[str, int] = {}
    for parent in ("", *scheme.answers):
        if question := scheme.question_after(parent):
            places |= {f"{parent}/{answer.code}".lstrip("/"): n for n, answer in enumerate(question.answers)}
    return [
        {
            "label": leaf,
            "title": label_title(scheme, leaf),
            "definition": in_own_language(scheme.answers[leaf].definition),
            "places": " ".join(str(places[prefix]) for prefix in prefixes(leaf)),
            "votes": sum(vote.label == leaf for vote in ledger.votes.values()),
        }
        for leaf in scheme.leaves
    ]


@never_cache
@project_page(Can.ADJUDICATE)
@translated
def next_dispute(request: ProjectRequest, project: Project) -> HttpResponse:
    preferences, protection = preferences_of(project, request.user), protection_of(project)
    if preferences.pk is None or needs_consent(protection, request.user):
        return redirect(f"{reverse('wellbeing', args=[project.slug])}?next=adjudicate")
    stuck, after = bool(request.GET.get("stuck")), request.GET.get("after", "")
    me, queues = annotator_for(project, request.user), [waiting(project), waiting(project, stuck=True)]
    context: dict[str, Any] = {"stuck": stuck, "disputed_count": queues[0].count(), "stuck_count": queues[1].count()}
    context |= {"preferences": preferences, "protection": protection, "setup": browser_setup(preferences)}
    if ledger := open_next(queues[stuck], me, int(after[:18]) if after.isdecimal() else 0):
        item, scheme, find_terms = ledger.item, scheme_of(project), term_finder(preferences)
        names = dict(project.annotators.values_list("pk", "name")) if Can.MANAGE.held_by(request.role) else {}
        names[me.pk] = _("you")
        context |= {
            "item": item,
            "shown": present(item.post, project, find_terms),
            "label_now": label_title(scheme, item.label),
            "earlier": item.adjudications.order_by("pk").last(),
            "choices": _choices(scheme, ledger),
            "opinions": [
                opinion
                | {"kind": KINDS[opinion["kind"]], "name": names.get(opinion["annotator"])}
                | {"title": label_title(scheme, opinion["label"] or "")}
                | {"shown_note": passage(opinion["note"], find_terms)}
                for opinion in opinions(ledger)
            ],
        }
    return render(request, "study/adjudicate.html", context)


@project_page(Can.ADJUDICATE)
@require_POST
@translated
def rule(request: ProjectRequest, project: Project, pk: int) -> HttpResponse:
    item, form = get_object_or_404(Item, pk=pk, round__in=project.rounds.all()), RulingForm(request.POST)
    if form.is_valid():
        with refusals_on(request):
            adjudicate(item, annotator_for(project, request.user), **form.cleaned_data)
    else:
        messages.error(request, _("Choose a label, and give a reason of at most 2,000 characters or none."))
    stuck = "&stuck=1" if request.GET.get("stuck") else ""
    return redirect(f"{reverse('adjudicate', args=[project.slug])}?after={max(pk - 1, 0)}{stuck}")


urlpatterns = [
    path("p/<slug>/adjudicate/", next_dispute, name="adjudicate"),
    path("p/<slug>/adjudicate/<int:pk>/", rule, name="rule"),
]
tabs = [Tab(22, gettext_lazy("Adjudicate"), "adjudicate", Can.ADJUDICATE)]
