from django import forms
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from annotation.projects import create_project
from annotation.schemes.loading import PRESETS, preset
from tiebreak.projects.access import ProjectRequest, may_create_projects
from tiebreak.web import refusals_on


def preset_choices() -> list[tuple[str, str]]:
    schemes = {name: preset(name)[0] for name in PRESETS}
    return [(name, f"{scheme.data['name']}: {', '.join(scheme.leaves)}") for name, scheme in schemes.items()]


class ProjectForm(forms.Form):
    name = forms.CharField(max_length=120, widget=forms.TextInput(attrs={"autofocus": True, "dir": "auto"}))
    slug = forms.CharField(label="Short name", help_text="For addresses and commands: Latin letters, digits, - and _.")
    language = forms.CharField(initial="en", help_text="Of the posts: a code such as en, fa or ta.")
    scheme = forms.ChoiceField(choices=preset_choices, initial=PRESETS[0], widget=forms.RadioSelect)
    dev_percent = forms.IntegerField(label="Dev split, %", initial=10)
    test_percent = forms.IntegerField(label="Test split, %", initial=20, help_text="The rest is for training.")


@login_required
def new_project(request: ProjectRequest) -> HttpResponse:
    if not may_create_projects(request.user):
        raise PermissionDenied("Only admins and managers can create a project.")
    form = ProjectForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            given = dict(form.cleaned_data)
            project = create_project(given.pop("slug"), *preset(given.pop("scheme")), manager=request.user, **given)
            return redirect("project", project.slug)
    return render(request, "annotation/new_project.html", {"form": form})


urlpatterns = [path("new-project/", new_project, name="new-project")]
