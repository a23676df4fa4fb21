from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from annotation.kept import kept
from annotation.models import Item
from annotation.pages.overview import chosen_round
from annotation.prelabels import count_prelabels, describe_prelabelling, set_prelabelling
from annotation.quality.counts import item_counts, total_by
from annotation.quality.sway import sway_and_agreement
from modeling.runs.uploads import stash
from tiebreak.jobs.lifecycle import start_job
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab


class SettingsForm(forms.Form):
    retrain = forms.BooleanField(
        required=False,
        label="Retrain the quick model as gold grows",
        help_text="It takes over, pre-labels and all, only if it is no worse on dev posts than the active model.",
    )
    least_percent = forms.FloatField(
        label="Withhold a suggestion that is less sure than, in %", min_value=0, max_value=100
    )


class FileForm(forms.Form):
    file = forms.FileField(
        help_text="Columns id, label and perhaps confidence. It replaces all pre-labels, and switches retraining off."
    )


@project_page(Can.READ, post=Can.MANAGE)
def prelabels(request: ProjectRequest, project: Project) -> HttpResponse:
    state, action = describe_prelabelling(project), request.POST.get("action")
    initial = {"retrain": state["retrain"], "least_percent": f"{100 * state['least_confidence']:g}"}
    form = SettingsForm(request.POST if action == "settings" else None, initial=initial)
    upload = FileForm(request.POST, request.FILES) if action == "import" else FileForm()
    if form.is_valid():
        chosen = form.cleaned_data
        set_prelabelling(project, retrain=chosen["retrain"], least_confidence=chosen["least_percent"] / 100)
        messages.success(request, "Saved.")
        return redirect("prelabels", project.slug)
    if upload.is_valid():
        return redirect(start_job("import-prelabels", project, stash(upload.cleaned_data["file"]), request.user))
    rounds = list(project.rounds.order_by("pk"))
    counts = item_counts(rounds)
    round, waiting = chosen_round(request, rounds, counts), total_by("state", counts)[Item.State.OPEN]
    settings = state["source"], state["least_confidence"]
    effects = kept(sway_and_agreement, project, round.pk)
    sway: dict[str, Any]
    sway, levels = effects.figures if effects.as_of else (dict[str, Any](), [])
    context = {
        "state": state,
        "counts": kept(count_prelabels, project, *settings, items=waiting // 2) if state["source"] else None,
        "effects": effects,
        "sway": sway,
        "points": [100 * value for value in (sway["sway"], *sway["sway_interval"])] if sway.get("items") else None,
        "rounds": rounds,
        "round": round,
        "levels": levels,
        "form": form,
        "upload": upload,
    }
    return render(request, "modeling/prelabels.html", context)


urlpatterns = [path("p/<slug>/prelabels/", prelabels, name="prelabels")]
tabs = [Tab(51, "Pre-labels", "prelabels", Can.READ, "Models")]
