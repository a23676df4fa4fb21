"""Turning imported labels and votes into items."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from django.db import connection

from annotation.importing.judgements import Ballot
from annotation.models import Assignment, Item, Round, SchemeVersion, Vote
from annotation.queue.ledger import Ledger
from annotation.queue.people import imported_annotator
from annotation.tallies import Facts, recount
from collection.models import Origin, Split
from collection.splits import assign_splits
from tiebreak.database import among, insert_rows

ARM = RULED_BY = "import"
SHARED = ("seats", "ruling", "ruled_by", "withdrawn", "state", "label", "settled_by", "is_gold", "first_votes")


@dataclass(frozen=True, eq=False)
class Mould:
    """What all new items with one label and one set of votes have in common. The ledger works it out once."""

    item: Item
    values: tuple[Any, ...]  # ready for the database
    votes: list[tuple[int, int | None, str, str]]


class ItemMaker:
    """Items that would need people are made as withdrawn, so that nobody works on what may yet be undone."""

    def __init__(self, origin: Origin, round: Round, version: SchemeVersion) -> None:
        self.project, self.round = origin.project, round
        self.stamp = {"scheme": version.number, "created_at": origin.created_at}  # an undo finds its votes by this
        self.annotator = cache(lambda name: imported_annotator(self.project, name).pk)
        self.mould = lru_cache(5000)(self._mould)
        self.shuffle = random.Random()

    def _mould(self, label: str, ballots: tuple[Ballot, ...]) -> Mould:
        ledger = Ledger(item := Item(round=self.round, arm=ARM, seats=self.round.votes_per_item or 1))
        votes = self.judge(ledger, label, ballots)
        item.withdrawn = ledger.outcome().state != Item.State.SETTLED
        ledger.derive()
        item.state = str(item.state)
        values = (*(getattr(item, name) for name in SHARED), connection.ops.adapt_datefield_value(item.voted_on))
        return Mould(item, values, [(vote.annotator_id, vote.seat, vote.kind, vote.label) for vote in votes])

    def judge(self, ledger: Ledger, label: str, ballots: Sequence[Ballot]) -> list[Vote]:
        """Give an item a ruling and votes. Returns the new votes, unsaved."""
        item, votes = ledger.item, []
        if label:
            item.ruling, item.ruled_by = label, RULED_BY
        for ballot in sorted(ballots, key=lambda ballot: ballot.kind != Vote.Kind.FIRST):
            seat, person = _seat(ledger, ballot.kind), self.annotator(ballot.annotator)
            if person in ledger.votes:  # two names may be one member
                continue
            kind = Vote.Kind.EXTRA.value if seat is None else ballot.kind
            vote = Vote(item_id=item.pk, annotator_id=person, seat=seat, kind=kind, label=ballot.label, **self.stamp)
            ledger.votes[person] = vote
            votes.append(vote)
        return votes

    def create(self, moulds: dict[int, Mould]) -> None:
        """Put one batch of posts, by primary key, into the round. Call it in a transaction."""
        if not moulds:
            return
        splits = assign_splits(self.project, list(moulds))
        rows = [
            (
                post,
                splits[post],
                self.shuffle.getrandbits(62),
                self._suggestion_seat(mould, splits[post]),
                *mould.values,
            )
            for post, mould in moulds.items()
        ]
        fields = ("post_id", "split", "rank", "suggestion_seat", *SHARED, "voted_on")
        insert_rows(Item, fields, rows, round_id=self.round.pk, arm=ARM)
        counts: Counter[Facts] = Counter()
        for (mould, split), count in Counter((mould, splits[post]) for post, mould in moulds.items()).items():
            counts[Facts.of(mould.item)._replace(split=split)] += count
        recount(counts)
        if voted := [post for post, mould in moulds.items() if mould.votes]:
            items = Item.objects.filter(post__in=among(voted)).values_list("pk", "post")
            votes = [(item, *vote) for item, post in items for vote in moulds[post].votes]
            insert_rows(Vote, ("item_id", "annotator_id", "seat", "kind", "label"), votes, **self.stamp)

    def _suggestion_seat(self, mould: Mould, split: str) -> int | None:
        return (
            self.shuffle.randrange(max(mould.item.seats, 2)) if mould.item.withdrawn and split != Split.TEST else None
        )


def _seat(ledger: Ledger, kind: str) -> int | None:
    """An item that nobody here has worked on grows to seat all its first votes. Otherwise late ones are extra."""
    item = ledger.item
    taken = {vote.seat for vote in ledger.votes.values()}
    taken |= {lease.seat for lease in ledger.assignments.values() if lease.state == Assignment.State.OPEN}
    if kind == Vote.Kind.TIE_BREAK:
        return None if item.seats in taken else item.seats
    if kind == Vote.Kind.EXTRA:
        return None
    seat = next((seat for seat in range(item.seats) if seat not in taken), None)
    if seat is None and not ledger.assignments and item.seats not in taken:
        seat = item.seats
        item.seats += 1
    return seat
