from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache

from annotation.display import present
from annotation.protection import needs_consent, protection_of
from annotation.quality.own_work import outvoted, own_figures, show_outvoted
from annotation.queue.people import annotator_for
from annotation.schemes.loading import current_version
from annotation.schemes.wording import label_title
from annotation.screen import preferences_of, term_finder
from collection.scanning import NEWEST
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab
from tiebreak.web import translated

POSTS_PER_PAGE = 20


@never_cache
@project_page(Can.LABEL)
@translated
def my_work(request: ProjectRequest, project: Project) -> HttpResponse:
    if needs_consent(protection_of(project), request.user):
        return redirect("wellbeing", project.slug)
    person, scheme = annotator_for(project, request.user), current_version(project.pk).scheme
    figures, preferences = own_figures(person), preferences_of(project, request.user)
    preferences.blur |= preferences.pk is None  # they have had no content warning
    find_terms = term_finder(preferences)
    asked = request.GET.get("before", "")
    before = int(asked) if asked.isdecimal() and len(asked) < 19 else NEWEST
    found = list(outvoted(person).filter(pk__lt=before).values_list("pk", flat=True)[: POSTS_PER_PAGE + 1])
    context = {
        "own": figures,
        "mix": [
            (label_title(scheme, label), figures["labels"][label])
            for label in scheme.answers
            if figures["labels"][label]
        ],
        "outvoted": [
            (
                present(vote.item.post, project, find_terms),
                label_title(scheme, vote.label),
                label_title(scheme, vote.item.label),
            )
            for vote in show_outvoted(person, found[:POSTS_PER_PAGE])
        ],
        "preferences": preferences,
        "newer": before != NEWEST,
        "older": found[-2] if len(found) > POSTS_PER_PAGE else None,
    }
    return render(request, "quality/my_work.html", context)


urlpatterns = [path("p/<slug>/my-work/", my_work, name="my-work")]
tabs = [Tab(26, _("My work"), "my-work", Can.LABEL)]
