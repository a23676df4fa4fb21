from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.translation import gettext_lazy as _

from annotation.forms import GuidelineForm
from annotation.guidelines import guideline_number_for, latest_guideline, publish, render_markdown, unfinished_rounds
from annotation.schemes.loading import scheme_of
from annotation.schemes.wording import describe_question, in_own_language
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab
from tiebreak.web import refusals_on, translated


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
