"""Checks on the running counts, and a quick way to fill a round with votes."""

from collections import Counter

from django.db.models import Sum
from django.utils import timezone

from annotation.models import Item, Round, Tally, Vote
from annotation.queue.ledger import editing
from annotation.queue.people import annotator_for, imported_annotator
from annotation.tallies import Facts, keys_of


def assert_tallies_are_true():
    """The running counts equal a fresh count of the items."""
    items = Item.objects.filter(round__in=Round.objects.all())
    fresh = Counter((item.round_id, item.arm, *key) for item in items for key in keys_of(Facts.of(item)))
    rows = Tally.objects.values_list("round", "arm", "kind", "major", "minor", "what").annotate(total=Sum("items"))
    assert {row[:-1]: row[-1] for row in rows if row[-1]} == dict(fresh)


def add_votes(team, ballots, arm="random", round=None, texts=None, **vote):
    """Queue a post for each ballot, which maps accounts or names to labels, and put those first votes on it."""
    items = team.queue(texts or len(ballots), arm, round)
    people = {
        who: imported_annotator(team.project, who) if isinstance(who, str) else annotator_for(team.project, who)
        for who in dict.fromkeys(who for ballot in ballots for who in ballot)
    }
    vote = {"kind": Vote.Kind.FIRST, "scheme": 1, "guideline": 1, "created_at": timezone.now()} | vote
    by_item = dict(zip((item.pk for item in items), ballots, strict=True))
    with editing(Item.objects.filter(pk__in=by_item)) as ledgers:
        for ledger in ledgers:
            ballot = by_item[ledger.item.pk]
            ledger.item.seats = max(len(ballot), ledger.item.seats)
            for seat, (who, label) in enumerate(ballot.items()):
                ledger.votes[people[who].pk] = Vote(
                    item=ledger.item, annotator=people[who], seat=seat, label=label, **vote
                )
        Vote.objects.bulk_create(cast for ledger in ledgers for cast in ledger.votes.values())
    return items
