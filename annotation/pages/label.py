"""The labelling screen, and the page that comes before the first post."""

from typing import Any

from django import forms
from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache

from annotation.guidelines import guideline_number_for, render_markdown
from annotation.models import Preferences, Protection
from annotation.protection import give_consent, needs_consent, protection_of, withdraw_consent
from annotation.schemes.loading import current_version
from annotation.schemes.wording import describe_question
from annotation.screen import HISTORY, browser_setup, preferences_of
from tiebreak.errors import Refusal
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab
from tiebreak.web import translated

BREAKS = [
    (15, _("Every 15 minutes")),
    (30, _("Every 30 minutes")),
    (60, _("Every hour")),
    (0, _("Never")),
]
SKIP_REASONS = {
    "distressing": _("I would rather not read this one"),
    "language": _("I do not understand its language"),
    "unclear": _("I cannot tell what it means"),
    "spam": _("It is empty, broken or spam"),
}


class PreferencesForm(forms.ModelForm):  # type: ignore[type-arg]
    mask = forms.BooleanField(required=False, label=_("Mask words from the project's lexicons until I reveal them"))
    blur = forms.BooleanField(required=False, label=_("Blur each post until I reveal it"))
    break_minutes = forms.TypedChoiceField(choices=BREAKS, coerce=int, label=_("Remind me to take a break"))

    class Meta:
        model = Preferences
        fields = ["mask", "blur", "break_minutes"]


@never_cache
@project_page(Can.LABEL)
@translated
def label(request: ProjectRequest, project: Project) -> HttpResponse:
    preferences, protection = preferences_of(project, request.user), protection_of(project)
    if preferences.pk is None or needs_consent(protection, request.user):
        return redirect("wellbeing", project.slug)
    context = {"setup": _setup(project, preferences, protection), "protection": protection, "reasons": SKIP_REASONS}
    return render(request, "annotation/label.html", context)


def _setup(project: Project, preferences: Preferences, protection: Protection) -> dict[str, Any]:
    version = current_version(project)
    routes = ("assignments", "history", "guideline-seen")
    return browser_setup(preferences) | {
        "annotator": preferences.user_id,
        "csrfCookie": settings.CSRF_COOKIE_NAME,
        "urls": {route: reverse(f"api-{route}", args=[project.slug]) for route in routes},
        "scheme": version.number,
        "question": describe_question(version.scheme.root),
        "guideline": preferences.guideline_seen,
        "history": HISTORY,
        "dailyLimit": protection.daily_limit,
        "blur": preferences.blur,
    }


@project_page(Can.LABEL)
@translated
def wellbeing(request: ProjectRequest, project: Project) -> HttpResponse:
    """The content warning, the person's own settings, and their consent."""
    preferences, protection = preferences_of(project, request.user), protection_of(project)
    if "withdraw" in request.POST:
        withdraw_consent(project, request.user)
        return redirect(request.get_full_path())
    adjudicating = request.GET.get("next") == "adjudicate"
    first_time, ask_consent = preferences.pk is None, needs_consent(protection, request.user)
    form = PreferencesForm(request.POST or None, instance=preferences)
    if not project.lexicons.exists():
        form.fields["mask"].help_text = _("This project has no lexicon yet, so nothing is masked for now.")
    if form.is_valid():
        try:
            if ask_consent:
                give_consent(protection, request.user, request.POST.get("consent", ""))
        except Refusal:
            form.add_error(None, _("To go on, read the current consent text and tick the box below it."))
        else:
            seen = preferences.guideline_seen or guideline_number_for(project, request.user)
            chosen = form.cleaned_data | {"guideline_seen": seen}
            Preferences.objects.update_or_create(project=project, user=request.user, defaults=chosen)
            return redirect("adjudicate" if adjudicating else "label", project.slug)
    context = {
        "form": form,
        "protection": protection,
        "consent": render_markdown(protection.consent_text),
        "ask_consent": ask_consent,
        "adjudicating": adjudicating,
        "starting": first_time or ask_consent,
    }
    return render(request, "annotation/wellbeing.html", context)


urlpatterns = [
    path("p/<slug>/label/", label, name="label"),
    path("p/<slug>/label/wellbeing/", wellbeing, name="wellbeing"),
]
tabs = [Tab(20, _("Label"), "label", Can.LABEL)]
