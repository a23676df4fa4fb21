from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from annotation.display import present
from annotation.gold.downloads import attachment, table_chunks
from annotation.kept import kept
from annotation.quality.counts import gold_counts
from modeling.review.sending import (
    MOST_TO_SEND,
    describe_review,
    latest_review,
    open_doubts,
    ranking_table,
    send_doubts,
    start_review,
)
from tiebreak.projects.access import Can, ProjectRequest, project_page
from tiebreak.projects.models import Project
from tiebreak.projects.navigation import Tab
from tiebreak.web import refusals_on
from tiebreak.wording import counted

ON_A_PAGE = 50


class SendForm(forms.Form):
    count = forms.IntegerField(min_value=1, max_value=MOST_TO_SEND)
    item = forms.IntegerField(required=False)


def _kind(request: ProjectRequest) -> dict[str, bool]:
    return {name: bool(request.GET.get(name)) for name in ("copies", "test")}


def _counts(project: Project, review: int) -> dict[str, Any]:
    """`review` only tells kept counts apart."""
    return describe_review(latest_review(project))


@project_page(Can.READ)
def doubts(request: ProjectRequest, project: Project) -> HttpResponseBase:
    if not project.label_reviews.exclude(finished_at=None).exists():
        return render(request, "review/doubts.html")
    review = latest_review(project)
    if "download" in request.GET:
        return attachment(table_chunks(ranking_table(review), "csv"), f"{project.slug}-doubts", "csv")
    listed = open_doubts(review, **_kind(request)).select_related("item__post")
    counts = kept(_counts, project, review.pk, items=sum(count.items for count in gold_counts(project)) // 3)
    if not counts.figures:
        return render(request, "review/doubts.html", {"kept": counts})
    described, pages = counts.figures | {"ranked_at": review.finished_at}, Paginator(listed, ON_A_PAGE)
    if not request.GET.get("test"):  # it has been counted already
        pages.count = described["conflicting" if request.GET.get("copies") else "disputed"]
    page = pages.get_page(request.GET.get("page"))
    context = {
        "review": described,
        "kept": counts,
        "page": page,
        "rows": [(doubt, present(doubt.item.post, project)) for doubt in page],
        "most": min(page.paginator.count, MOST_TO_SEND),
    }
    return render(request, "review/doubts.html", context | _kind(request))


@project_page(Can.MANAGE)
@require_POST
def rank(request: ProjectRequest, project: Project) -> HttpResponse:
    return redirect(start_review(project, request.user))


@project_page(Can.MANAGE)
@require_POST
def send(request: ProjectRequest, project: Project) -> HttpResponse:
    form = SendForm(request.POST)
    with refusals_on(request):
        listed = open_doubts(latest_review(project), **_kind(request))
        if form.is_valid():
            one = form.cleaned_data["item"]
            sent = send_doubts(listed.filter(item=one) if one else listed, form.cleaned_data["count"])
            messages.success(request, f"Sent {counted(sent, 'post')} to the adjudicators.")
        else:
            messages.error(request, f"Send from 1 to {MOST_TO_SEND:,} posts at a time.")
    return redirect(f"{reverse('doubts', args=[project.slug])}?{request.GET.urlencode()}")


urlpatterns = [
    path("p/<slug>/doubts/", doubts, name="doubts"),
    path("p/<slug>/doubts/rank/", rank, name="rank-labels"),
    path("p/<slug>/doubts/send/", send, name="send-doubts"),
]
tabs = [Tab(45, "Doubtful labels", "doubts", Can.READ, "Quality")]
