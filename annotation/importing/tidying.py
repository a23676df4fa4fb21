"""How an import ends: undone if it was not published, and otherwise finished. Both bear being killed and repeated."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.importing.items import ARM, RULED_BY
from annotation.models import Item, Vote
from annotation.queue.ledger import CHANGEABLE, EDIT_BATCH, editing, locked, pass_gold_on
from annotation.tallies import Facts, recount
from collection.models import Amendment, Origin, Post
from tiebreak.database import BATCH, among, batches
from tiebreak.jobs.models import Job

HELD = Item.objects.filter(withdrawn=True, post__taken_down_at=None, arm=ARM)


def tidy_up(job: Job) -> None:
    for origin in Origin.objects.filter(job=job):
        if origin.pending:
            undo(origin)
        else:
            _finish(origin)


def _finish(origin: Origin) -> None:
    _release(HELD.filter(post__origin=origin))
    _release(HELD.filter(post__in=origin.amendments.filter(before__has_key="new_item_in").values("post")))
    for spent in _emptying(origin.amendments.all(), 10 * BATCH):
        Amendment.objects.filter(pk__in=among(spent)).delete()
    if origin.posts.exists():
        Origin.objects.filter(pk=origin.pk).update(job=None)
    else:
        origin.delete()


def _release(held: QuerySet[Item]) -> None:
    """Open items to the annotators. Of those with the same votes, one goes through the ledger and the rest copy it."""
    special: Any = Q(has_siblings=True) | Exists(Vote.objects.filter(item=OuterRef("pk")).exclude(kind=Vote.Kind.FIRST))
    alike = defaultdict(list)
    rows = held.annotate(special=special).values_list("pk", "special", "first_votes", "seats", "split")
    for pk, is_special, *shape in rows:
        alike[pk if is_special else tuple(shape)].append(pk)
    for groups in batches(alike.values(), EDIT_BATCH):
        copies = {first: rest for first, *rest in groups}
        with editing(HELD.filter(pk__in=copies)) as ledgers:
            before = {ledger.item.pk: Facts.of(ledger.item) for ledger in ledgers}
            for ledger in ledgers:
                ledger.item.withdrawn = False
        work = [(ledger.item, batch) for ledger in ledgers for batch in batches(copies[ledger.item.pk])]
        for item, batch in work:
            with transaction.atomic():
                count = HELD.filter(pk__in=among(batch)).update(**{key: getattr(item, key) for key in CHANGEABLE})
                recount({before[item.pk]: -count, Facts.of(item): count})
        if len(ledgers) < len(groups):  # one was taken down meanwhile, so its copies need another model
            _release(HELD.filter(pk__in=among(pk for group in groups for pk in group)))


def _emptying(rows: QuerySet[Any], size: int) -> Iterator[list[int]]:
    """Batches of primary keys, for a caller that deletes each."""
    return iter(lambda: list(rows.values_list("pk", flat=True)[:size]), [])


def undo(origin: Origin) -> None:
    for amendments in _emptying(origin.amendments.all(), 2 * EDIT_BATCH):
        _revert(origin, list(Amendment.objects.filter(pk__in=amendments)))
    for posts in _emptying(origin.posts.all(), BATCH):
        with transaction.atomic():
            _delete(list(locked(Item.objects.filter(post__in=posts))))
            Post.objects.filter(pk__in=posts).only("pk").delete()
    origin.project.annotators.filter(user=None, votes=None, assignments=None, adjudications=None).delete()
    origin.delete()


@transaction.atomic
def _revert(origin: Origin, amendments: list[Amendment]) -> None:
    created = {row.post_id: row.before["new_item_in"] for row in amendments if "new_item_in" in row.before}
    _delete(list(locked(Item.objects.filter(post__in=created, round__in=set(created.values())))))
    recount(pass_gold_on(list(created)))

    changed = {row.before["item"]["id"]: row.before["item"] for row in amendments if "item" in row.before}
    with editing(Item.objects.filter(pk__in=changed)) as ledgers:
        Vote.objects.filter(item__in=changed, guideline=0, created_at=origin.created_at).delete()
        for ledger in ledgers:
            item, before = ledger.item, changed[ledger.item.pk]
            ledger.votes = {who: vote for who, vote in ledger.votes.items() if vote.created_at != origin.created_at}
            if item.ruled_by == RULED_BY:  # an adjudicator may have ruled since
                item.ruling, item.ruled_by = before["ruling"], before["ruled_by"]
            if not ledger.assignments:
                item.seats = before["seats"]

    splits = defaultdict(list)
    for row in amendments:
        splits[row.before["split"], row.before["declared"]].append(row.post_id)
    for (split, declared), posts in splits.items():
        Post.objects.filter(pk__in=posts).update(split_declared=declared)
        Post.objects.filter(pk__in=posts, items=None).update(split=split)  # a queued post keeps its split
    Amendment.objects.filter(pk__in=[row.pk for row in amendments]).delete()


def _delete(items: list[Item]) -> None:
    recount({facts: -count for facts, count in Counter(map(Facts.of, items)).items()})
    Item.objects.filter(pk__in=[item.pk for item in items]).only("pk").delete()
