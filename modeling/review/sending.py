"""The doubted labels that still stand, and sending them to the adjudicators."""

import json
from collections.abc import Iterator
from typing import Any

from django.contrib.auth.models import User
from django.db.models import F, QuerySet

from annotation.gold.tables import Table
from annotation.models import Adjudication, Item
from annotation.study.review import send_all_for_review
from collection.models import Split
from modeling.models import Doubt, LabelReview
from tiebreak.database import unindexed
from tiebreak.errors import Refusal
from tiebreak.jobs.lifecycle import start_job
from tiebreak.jobs.models import Job
from tiebreak.projects.audit import record
from tiebreak.projects.models import Project
from tiebreak.wording import counted

MOST_TO_SEND = 2000  # at a time


def start_review(project: Project, user: User | None = None) -> Job:
    """Or the one that is under way."""
    running = project.jobs.filter(kind="review-labels", state__in=Job.UNFINISHED).first()
    return running or start_job("review-labels", project, {}, user)


def latest_review(project: Project) -> LabelReview:
    if review := project.label_reviews.exclude(finished_at=None).order_by("pk").last():
        return review
    raise Refusal("The labels have not been ranked yet.")


def open_doubts(review: LabelReview, copies: bool = False, test: bool = False) -> QuerySet[Doubt]:
    """Labels that the model disputes, or else that their copies contradict, and that no adjudicator has or has had.

    Test labels are left out of the first kind unless asked for: to correct only those that a model disputes would
    raise its score.
    """
    doubts = review.doubts.filter(
        item__is_gold=True, item__label=F("label"), item__state=Item.State.SETTLED, item__post__taken_down_at=None
    ).exclude(item__settled_by="adjudication")
    if copies:
        return doubts.filter(copies__isnull=False).order_by("rank")
    return (doubts if test else doubts.exclude(item__split=Split.TEST)).filter(likelier__gt="").order_by("rank")


def send_doubts(doubts: QuerySet[Doubt], count: int) -> int:
    """Send the first of `open_doubts`. Their labels stand until an adjudicator decides."""
    if not 0 < count <= MOST_TO_SEND:
        raise Refusal(f"Send from 1 to {MOST_TO_SEND:,} posts at a time.")
    return send_all_for_review(list(doubts.values_list("item", flat=True)[:count]))


def describe_review(review: LabelReview) -> dict[str, Any]:
    labels, disputed, copies = review.doubts.count(), open_doubts(review).count(), open_doubts(review, True).count()
    rulings = Adjudication.objects.filter(annotator__project=review.project_id, created_at__gt=review.finished_at)
    sent = Item.objects.filter(round__project=review.project_id, state=Item.State.DISPUTED, in_review=True)
    ranked = Doubt.objects.filter(unindexed("review", review.pk))
    decided = ranked.filter(item__in=rulings.values("item"))
    return {
        "ranked_at": review.finished_at,
        "labels": labels,
        "disputed": disputed,
        "conflicting": copies,
        "waiting": ranked.filter(item__in=sent).count(),
        "decided": decided.count(),
        "changed": decided.exclude(item__label=F("label")).count(),
        "summary": f"Of {counted(labels, 'gold label')}, the model disputes {disputed:,} outside the test split, "
        f"and copies contradict {copies:,}.",
    }


FIELDS = {
    "rank": "rank",
    "id": "item__post__key",
    "text": "item__post__text",
    "label": "label",
    "doubt": "score",
    "likelier": "likelier",
    "copies": "copies",
    "split": "item__split",
}


def doubt_rows(doubts: QuerySet[Doubt]) -> Iterator[dict[str, Any]]:
    rows, after = doubts.filter(item__post__taken_down_at=None).order_by("rank").values_list(*FIELDS.values()), 0
    while page := list(rows.filter(rank__gt=after)[:2000]):
        yield from (dict(zip(FIELDS, row, strict=True)) for row in page)
        after = page[-1][0]


def ranking_table(review: LabelReview) -> Table:
    """It holds the posts' texts, so it goes into the audit log."""
    record(review.project, "export", "Exported the gold labels ranked by doubt.")
    rows = (
        row | {"copies": json.dumps(row["copies"]) if row["copies"] else ""} for row in doubt_rows(review.doubts.all())
    )
    return Table(tuple(FIELDS), rows)
