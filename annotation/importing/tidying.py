"""How an import ends: undone if it was not published, and otherwise finished. Both bear being killed and repeated."""

from collections import Counter, defaultdict

from django.db import transaction

from annotation.importing.items import ARM, RULED_BY
from annotation.models import Item, Vote
from annotation.queue.ledger import EDIT_BATCH, editing, in_batches, locked, pass_gold_on
from annotation.tallies import Facts, recount
from collection.models import Amendment, Origin, Post
from tiebreak.database import BATCH
from tiebreak.jobs.models import Job


def tidy_up(job: Job) -> None:
    for origin in Origin.objects.filter(job=job):
        if origin.pending:
            _undo(origin)
        else:
            _finish(origin)


def _finish(origin: Origin) -> None:
    """Open the items that were held back from the annotators."""
    held = Item.objects.filter(withdrawn=True, post__taken_down_at=None, arm=ARM)
    for among in (origin.posts.all(), origin.amendments.filter(before__has_key="new_item_in").values("post")):
        for batch in in_batches(held.filter(post__in=among)):
            with editing(batch) as ledgers:
                for ledger in ledgers:
                    ledger.item.withdrawn = False
    while spent := list(origin.amendments.values_list("pk", flat=True)[: 5 * BATCH]):
        Amendment.objects.filter(pk__in=spent).delete()
    if origin.posts.exists():
        Origin.objects.filter(pk=origin.pk).update(job=None)
    else:
        origin.delete()


def _undo(origin: Origin) -> None:
    while amendments := list(origin.amendments.all()[: 2 * EDIT_BATCH]):
        _revert(origin, amendments)
    while posts := list(origin.posts.values_list("pk", flat=True)[:BATCH]):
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
