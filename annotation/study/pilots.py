"""A round's disagreements, for the team to talk over."""

from collections import defaultdict
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annotation.models import Annotator, Assignment, Item, Round, Vote
from annotation.queue.ledger import Ledger, change, editing
from annotation.queue.voting import reveal
from annotation.study.disputes import opinions


def disagreements(round: Round, reader: Annotator) -> QuerySet[Item]:
    """Items whose first votes differ, the most divided first.

    An unfinished one is shown only once the round is paused, and never takes away the reader's own turn.
    """
    shown = Q(state__in=(Item.State.SETTLED, Item.State.DISPUTED))
    if round.paused and not round.yields_gold:
        own_turn = not reader.user or round.open_to_all or round.people.contains(reader.user)
        answered = Assignment.objects.filter(item=OuterRef("pk"), annotator=reader, state__in=("voted", "skipped"))
        shown |= Q(Exists(answered), state=Item.State.OPEN) if own_turn else Q(state=Item.State.OPEN)
    first = Q(votes__standing=True, votes__kind=Vote.Kind.FIRST)
    items = round.items.filter(shown, post__taken_down_at=None).exclude(settled_by__in=("agreement", "single"))
    divided = items.annotate(camps=Count("votes__label", filter=first, distinct=True)).filter(camps__gt=1)
    return divided.order_by("-camps", "pk")


def open_for_discussion(item_ids: list[int], reader: Annotator) -> list[dict[str, Any]]:
    """The page is meant to be shown to all, so its votes and skips lock: talking must not change the agreement."""
    items = Item.objects.filter(pk__in=item_ids).select_related("post")
    with editing(items) as ledgers:
        for lease in (lease for ledger in ledgers for lease in ledger.assignments.values()):
            if lease.state in (Assignment.State.VOTED, Assignment.State.SKIPPED) and not lease.outcome_shown:
                change(lease, outcome_shown=True)
    names = dict(reader.project.annotators.values_list("pk", "name"))
    ledgers = sorted(reveal(items, reader), key=lambda ledger: item_ids.index(ledger.item.pk))
    return [_topic(ledger, names) for ledger in ledgers]


def _topic(ledger: Ledger, names: dict[int, str]) -> dict[str, Any]:
    camps = defaultdict(list)
    for opinion in opinions(ledger):
        camps[opinion["label"] or ""].append(opinion | {"name": names[opinion["annotator"]]})
    return {"item": ledger.item, "camps": sorted(camps.items(), key=lambda camp: (not camp[0], -len(camp[1])))}
