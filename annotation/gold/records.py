"""The labelled part of a project as plain records, which exports write and snapshots freeze."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import Any

import orjson
from django.db.models import BigIntegerField, ExpressionWrapper, F, Max, Min, QuerySet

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
    "origin": "post__origin",
    "round": "round",
}
CHUNK = 1000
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
        reasons = {item: (pk, reason) for item, pk, reason in rulings.values_list("item", "pk", "reason")}
        span = Item.objects.filter(round__in=rounds).aggregate(first=Min("pk", default=0), last=Max("pk", default=0))
        votes = _in_order(Vote.objects.filter(standing=True), "item__", rounds, **span)
        votes = votes.order_by("item", SEAT_ORDER, "annotator")
        cast = _rows(votes.values_list("item", "annotator", "label", "kind", "guideline", "suggestion", "seconds"))
        vote = next(cast, None)

        items = _in_order(Item.objects.exclude(lane=FRESH_LANE), "", rounds, **span).order_by("pk")
        for row in _rows(items.values_list(*ITEM_FIELDS.values(), "pk")):
            pk, its_votes = row[-1], []
            while vote and vote[0] <= pk:
                item, annotator, label, kind, guideline, suggestion, seconds = vote
                if item == pk:
                    its_votes.append(
                        {
                            "annotator": names[annotator],
                            "label": label,
                            "kind": kind,
                            "guideline": guideline or None,
                            "suggestion": suggestion or None,
                            "seconds": seconds,
                        }
                    )
                vote = next(cast, None)
            record: Record = dict(zip(ITEM_FIELDS, row))  # noqa: B905  (the keyword costs a tenth of an export)
            record["round"], record["votes"] = rounds[record["round"]], its_votes
            ruled = record["settled_by"] == "adjudication" and pk in reasons
            record["adjudication"], record["reason"] = reasons[pk] if ruled else (None, None)
            if its_votes or record["label"]:
                yield record


def _in_order(query: QuerySet[Any], item: str, rounds: Collection[int], first: int, last: int) -> QuerySet[Any]:
    """Adding 0 hides the round's index. Through it, SQLite would have to sort every row before it gave the first."""
    query = query.alias(its_round=ExpressionWrapper(F(f"{item}round") + 0, BigIntegerField()))
    return query.filter(**{f"{item}pk__range": (first, last), "its_round__in": list(rounds)})


def _rows(query: QuerySet[Any, Any]) -> Iterator[tuple[Any, ...]]:
    """As the driver gives them. These columns need none of the conversions that Django would try on each row."""
    return chain.from_iterable(query.query.get_compiler(query.db).execute_sql(chunked_fetch=True, chunk_size=CHUNK))


def json_lines(records: Iterable[Record]) -> bytes:
    """Each result of orjson holds on to a large buffer, so joining a list of them takes five times as long."""
    lines = bytearray()
    for record in records:
        lines += orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)
    return bytes(lines)
