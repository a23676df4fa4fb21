"""Ranking a project's gold labels by doubt."""

import json
from collections import Counter, defaultdict

import numpy as np
from django.db import transaction
from django.utils import timezone

from annotation.models import Item
from collection.duplicates import merge_near_copies
from collection.models import Split
from modeling.learning.texts import Context, Texts
from modeling.models import Doubt, LabelReview
from modeling.review.copies import in_question
from modeling.review.doubts import FOLDS, doubt_labels, questions
from tiebreak.database import among, batches, insert_rows
from tiebreak.errors import Refusal
from tiebreak.progress import Progress
from tiebreak.projects.models import Project


def rank_labels(project: Project, progress: Progress) -> LabelReview:
    """It replaces the earlier ranking, and changes no label. Test labels are ranked, but never learnt from."""
    gold = Item.objects.filter(round__in=list(project.rounds.all()), is_gold=True, post__taken_down_at=None)
    merge_near_copies(project, project.posts.filter(pk__in=gold.values("post")), progress)
    rows = list(gold.order_by("pk").values_list("pk", "label", "split", "settled_by", "post__group", "post__text"))
    if not rows:
        raise Refusal("There are no gold labels to review yet.")
    items, labels, splits, settled_by, groups, texts = zip(*rows, strict=True)
    progress.step("Predicting each label from the others", 2 * FOLDS * len(questions(labels)))
    corpus = Texts(texts, Context(project.language), np.array(groups))
    doubts, likelier = doubt_labels(corpus, labels, np.array(splits) != Split.TEST.value, progress.advance)

    members = defaultdict(list)
    copies: dict[int, str] = {}
    for row, group in enumerate(groups):
        members[group].append(row)
    for group in members.values():
        if len(counts := Counter(labels[row] for row in group)) > 1:
            asked = in_question([labels[row] for row in group], [settled_by[row] == "adjudication" for row in group])
            copies |= {row: json.dumps(counts) for row, wanted in zip(group, asked, strict=True) if wanted}

    progress.step("Storing the ranking", len(rows))
    review = project.label_reviews.create()
    for batch in batches(enumerate(np.argsort(-doubts, kind="stable").tolist(), 1)):
        with transaction.atomic():
            still = Item.objects.filter(pk__in=among(items[row] for _, row in batch), post__taken_down_at=None)
            kept = set(still.values_list("pk", flat=True))
            ranked = [
                (items[row], rank, labels[row], float(doubts[row]), likelier[row], copies.get(row))
                for rank, row in batch
                if items[row] in kept
            ]
            insert_rows(Doubt, ("item_id", "rank", "label", "score", "likelier", "copies"), ranked, review_id=review.pk)
        progress.advance(len(batch))
    review.finished_at = timezone.now()
    review.save()
    for earlier in project.label_reviews.filter(pk__lt=review.pk):
        while pks := list(earlier.doubts.values_list("pk", flat=True)[:2000]):
            Doubt.objects.filter(pk__in=among(pks)).delete()
        earlier.delete()
    return review
