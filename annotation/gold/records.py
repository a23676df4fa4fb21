"""The labelled part of a project as plain records, which exports write and snapshots freeze."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import F

from annotation.models import Adjudication, Item, Vote
from annotation.queue.lanes import FRESH_LANE
from annotation.schemes.loading import current_version
from tiebreak.database import consistent_read
from tiebreak.errors import Refusal
from tiebreak.projects.models import Project

Record = dict[str, Any]

ITEM_FIELDS = {
    "post": "post_id",
    "id": "post__key",
    "text": "post__text",
    "label": "label",
    "settled_by": "settled_by",
    "gold": "is_gold",
    "split": "split",
    "split_declared": "post__split_declared",
    "group": "post__group",
    "arm": "arm",
    "sample": "post__pick__sample",
    "probability": "post__pick__probability",
    "group_size": "post__pick__group_size",
    "terms": "post__pick__terms",
}
CHUNK = 5000
SEAT_ORDER = F("seat").asc(nulls_last=True)  # a changed vote keeps its place


def require_rest(project: Project) -> None:
    """Nobody may take away half of a change that is made in batches."""
    if project.origins.filter(pending=True).exists():
        raise Refusal("An import is being stored. Try again when it has finished.")
    if not current_version(project).applied:
        raise Refusal("The labels are being converted to a new scheme. Try again when that has finished.")


def live_records(project: Project) -> Iterator[Record]:
    """One record for each item with a label or a vote, as of one moment. The text of a taken-down post is empty."""
    with consistent_read():
        require_rest(project)
        rounds = dict(project.rounds.values_list("pk", "name"))
        names = dict(project.annotators.values_list("pk", "pseudonym"))
        rulings = Adjudication.objects.filter(item__round__in=rounds).order_by("pk")
        reasons = dict(rulings.values_list("item", "reason"))
        votes = Vote.objects.filter(item__round__in=rounds, standing=True).order_by("item", SEAT_ORDER, "annotator")
        cast = votes.values_list("item", "annotator", "label", "kind", "guideline", "suggestion", "seconds")
        by_item = groupby(cast.iterator(CHUNK), itemgetter(0))
        voted_item, its_votes = next(by_item, (None, iter(())))

        items = Item.objects.filter(round__in=rounds).exclude(lane=FRESH_LANE).order_by("pk")
        for pk, round_id, *values in items.values_list("pk", "round", *ITEM_FIELDS.values()).iterator(CHUNK):
            record: Record = dict(zip(ITEM_FIELDS, values, strict=True))
            record["round"] = rounds[round_id]
            record["reason"] = reasons.get(pk) if record["settled_by"] == "adjudication" else None
            while voted_item is not None and voted_item < pk:
                voted_item, its_votes = next(by_item, (None, iter(())))
            record["votes"] = [
                {
                    "annotator": names[annotator],
                    "label": label,
                    "kind": kind,
                    "guideline": guideline or None,
                    "suggestion": suggestion or None,
                    "seconds": seconds,
                }
                for _, annotator, label, kind, guideline, suggestion, seconds in (its_votes if voted_item == pk else ())
            ]
            if record["label"] or record["votes"]:
                yield record
