from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from collection.takedown_requests import LONGEST_REASON, Request, describe_takedown, find_posts, request_takedown
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab
from tiebreak.web import refusals_on

SHOWN = 10


class TakedownForm(forms.Form):
    ids = forms.CharField(label="Post ids", required=False, widget=forms.Textarea({"rows": 3}), help_text="One a line.")
    with_authors = forms.BooleanField(label="Also everything else by their authors", required=False)
    authors = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="One a line, as the file or the service names them: on X a number, on Bluesky a DID.",
    )
    keep_copies = forms.BooleanField(label="Keep other posts that have the same text", required=False)
    reason = forms.CharField(required=False, max_length=LONGEST_REASON, help_text="It stays on record, so name nobody.")

    def request(self) -> Request:
        data = self.cleaned_data
        return Request(
            data["ids"].splitlines(), data["authors"].splitlines(), data["with_authors"], data["keep_copies"]
        )


@project_page(Can.GOVERN)
def takedowns(request: ProjectRequest, project: Project) -> HttpResponse:
    """The preview is a POST too, which keeps authors' names out of addresses and logs."""
    form = TakedownForm(request.POST or None, initial={"ids": request.GET.get("id", "")})
    found = None
    if form.is_valid():
        with refusals_on(form):
            if "confirm" in request.POST:
                takedown = request_takedown(project, form.request(), form.cleaned_data["reason"], request.user)
                messages.success(request, f"Posts out of the pool so far: {takedown.count:,}.")
                return redirect(takedown.job or request.path)
            found = find_posts(project, form.request())
    page = Paginator(project.takedowns.select_related("job").order_by("-pk"), 25).get_page(request.GET.get("page"))
    context = {
        "form": form,
        "found": found,
        "examples": project.posts.filter(pk__in=found.posts[:SHOWN]) if found else (),
        "page": page,
        "takedowns": [
            describe_takedown(row) | {"keys": list(row.removals.values_list("post__key", flat=True)[:3])}
            for row in page
        ],
        "at_source": project.removals.filter(takedown=None).count(),
    }
    return render(request, "collection/takedowns.html", context)


urlpatterns = [path("p/<slug>/takedowns/", takedowns, name="takedowns")]
tabs = [Tab(39, "Takedowns", "takedowns", Can.GOVERN, "Posts")]
