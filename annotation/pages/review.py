"""Flagged and unusable posts, sending a post to an adjudicator, and withdrawing votes."""

from dataclasses import asdict, replace
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from annotation.display import present
from annotation.forms import WithdrawalForm
from annotation.kept import kept
from annotation.models import Item
from annotation.study.review import close_as_unusable, deciding_item, send_for_review, unread_flags, unusable_items
from annotation.study.withdrawal import Withdrawal, preview, withdrawal_of
from tiebreak.jobs.lifecycle import start_job
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab
from tiebreak.web import refusals_on

POSTS_ON_A_PAGE = 50


class PostForm(forms.Form):
    post = forms.CharField(label="The post's id")


@project_page(Can.MANAGE)
def review(request: ProjectRequest, project: Project) -> HttpResponse:
    form = PostForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            send_for_review(deciding_item(project, form.cleaned_data["post"]))
            messages.success(request, "The post now waits for an adjudicator.")
            return redirect("review", project.slug)
    flags, unusable = unread_flags(project), unusable_items(project)
    flagged = Item.objects.filter(pk__in=flags.values("item"))
    items = (unusable if request.GET.get("unusable") else flagged).select_related("post", "round").order_by("-pk")
    page = Paginator(items.prefetch_related("assignments__annotator"), POSTS_ON_A_PAGE).get_page(
        request.GET.get("page")
    )
    context = {
        "form": form,
        "page": page,
        "rows": [(item, present(item.post, project)) for item in page],
        "flagged_count": flagged.count(),
        "unusable_count": unusable.count(),
    }
    return render(request, "study/review.html", context)


@project_page(Can.MANAGE)
@require_POST
def decide(request: ProjectRequest, project: Project, pk: int) -> HttpResponse:
    """Whatever the manager does about an item, its flags count as read."""
    item = get_object_or_404(Item, pk=pk, round__project=project)
    with refusals_on(request):
        if "review" in request.POST:
            send_for_review(item)
            messages.success(request, "The post now waits for an adjudicator.")
        elif "close" in request.POST:
            close_as_unusable(item)
        item.assignments.exclude(note="").update(note_read=True)
    return redirect(f"{reverse('review', args=[project.slug])}?{request.GET.urlencode()}")


@project_page(Can.MANAGE)
def withdraw_votes(request: ProjectRequest, project: Project) -> HttpResponse:
    form = WithdrawalForm(project, request.POST or request.GET or None)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        shown_at = form.cleaned_data.pop("shown_at")
        withdrawal = withdrawal_of(**form.cleaned_data)
        with refusals_on(form):
            withdrawal.votes(project)  # refuses a bad period now, not in a job
            if request.method == "POST" and shown_at:  # no vote goes that the preview did not count
                arguments = asdict(replace(withdrawal, before=shown_at.isoformat()))
                return redirect(start_job("withdraw-votes", project, arguments, request.user))
            found = kept(_preview, project, asdict(replace(withdrawal, before="")))
            context |= {"preview": found.figures, "kept": found}
    return render(request, "study/withdraw.html", context)


def _preview(project: Project, asked: dict[str, Any]) -> dict[str, Any]:
    withdrawal = replace(Withdrawal(**asked), before=timezone.now().isoformat())
    return preview(project, withdrawal) | {"before": withdrawal.before}


urlpatterns = [
    path("p/<slug>/review/", review, name="review"),
    path("p/<slug>/review/<int:pk>/", decide, name="review-item"),
    path("p/<slug>/review/withdraw/", withdraw_votes, name="withdraw"),
]
tabs = [Tab(44, "Review", "review", Can.MANAGE, "Quality")]
