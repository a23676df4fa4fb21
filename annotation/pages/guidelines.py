from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.translation import gettext_lazy as _

from annotation.guidelines import guideline_number_for, latest_guideline, publish, render_markdown, unfinished_rounds
from annotation.schemes.loading import scheme_of
from annotation.schemes.wording import describe_question, in_own_language
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab
from tiebreak.web import refusals_on, translated


class GuidelineForm(forms.Form):
    text = forms.CharField(
        label="Guidelines",
        max_length=200_000,
        widget=forms.Textarea({"rows": 24, "dir": "auto"}),
        help_text="Markdown: headings, lists, tables and links. Each answer's definition comes from the scheme.",
    )
    change = forms.CharField(
        label="What is new",
        max_length=500,
        widget=forms.TextInput({"dir": "auto"}),
        help_text="Annotators are shown this between two posts.",
    )
    rounds: Any = forms.ModelMultipleChoiceField(
        None, required=False, widget=forms.CheckboxSelectMultiple, label="Rounds that follow it from now on"
    )
    based_on = forms.IntegerField(widget=forms.HiddenInput)


@project_page(Can.ENTER)
@translated
def guidelines(request: ProjectRequest, project: Project, number: int | None = None) -> HttpResponse:
    own_number = guideline_number_for(project, request.user)
    guideline = get_object_or_404(project.guidelines, number=own_number if number is None else number)
    context = {
        "guideline": guideline,
        "text": render_markdown(in_own_language(guideline.text)),
        "own_number": own_number,
        "versions": project.guidelines.defer("text").order_by("-number"),
        "question": describe_question(scheme_of(project).root),
    }
    return render(request, "annotation/guidelines.html", context)


@project_page(Can.MANAGE)
def edit(request: ProjectRequest, project: Project) -> HttpResponse:
    latest = latest_guideline(project)
    posted = request.POST.copy() if request.method == "POST" else None
    initial = {"text": latest.text, "based_on": latest.number, "rounds": unfinished_rounds(project)}
    form = GuidelineForm(posted, initial=initial)
    form.fields["rounds"].queryset = project.rounds.order_by("pk")  # type: ignore[attr-defined]
    if posted and form.is_valid():
        with refusals_on(form):
            guideline = publish(project, **form.cleaned_data)
            messages.success(request, f"Version {guideline.number} is published.")
            return redirect("guidelines", project.slug, guideline.number)
        posted["based_on"] = str(latest.number)  # they have been told of it now
    context = {"form": form, "number": latest.number + 1, "preview": render_markdown(form["text"].value() or "")}
    return render(request, "annotation/edit_guidelines.html", context)


@project_page(Can.MANAGE)
def preview(request: ProjectRequest, project: Project) -> HttpResponse:
    return HttpResponse(render_markdown(request.POST.get("text", "")))


urlpatterns = [
    path("p/<slug>/guidelines/", guidelines, name="guidelines"),
    path("p/<slug>/guidelines/<int:number>/", guidelines, name="guidelines"),
    path("p/<slug>/guidelines/edit/", edit, name="edit-guidelines"),
    path("p/<slug>/guidelines/preview/", preview, name="preview-guidelines"),
]
tabs = [Tab(24, _("Guidelines"), "guidelines", Can.ENTER)]
