"""The one way to change an item: lock it with its assignments and votes, change those, and work out the rest."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.models import Annotator, Assignment, Item, Vote
from annotation.queue import lanes
from annotation.queue.people import labellers
from annotation.queue.resolution import Outcome, resolve
from annotation.tallies import Facts, recount
from tiebreak.prepared import prepared, save

SKIPS_TO_CLOSE = 3
EDIT_BATCH = 50  # items to a transaction: few enough that a vote hardly waits
CHANGEABLE = (
    *("seats", "ruling", "ruled_by", "in_review", "withdrawn"),
    *("state", "label", "settled_by", "is_gold", "lane", "first_votes", "guideline", "voted_on"),
)


@dataclass
class Ledger:
    item: Item
    assignments: dict[int, Assignment] = field(default_factory=dict)  # by annotator
    votes: dict[int, Vote] = field(default_factory=dict)  # the standing ones, by annotator

    def votes_of(self, kind: Vote.Kind) -> list[Vote]:
        return [vote for vote in self.votes.values() if vote.kind == kind]

    def outcome(self) -> Outcome:
        item = self.item
        skipped = self._who(Assignment.State.SKIPPED)
        if item.ruling:
            outcome = Outcome(Item.State.SETTLED, item.ruling, item.ruled_by)
        else:
            first = [vote.label for vote in self.votes_of(Vote.Kind.FIRST)]
            third = next((vote.label for vote in self.votes_of(Vote.Kind.TIE_BREAK)), None)
            # Where everyone labels each post, nobody can stand in for those who drop out.
            absent = 0 if item.round.votes_per_item else len(skipped) + len(self._who(Assignment.State.WITHDRAWN))
            outcome = resolve(first, third, item.seats - absent, item.round.tie_break)
            if absent and absent >= item.seats:
                outcome = Outcome(Item.State.UNUSABLE)
        unfinished = outcome.state in (Item.State.OPEN, Item.State.TIE_BREAK)
        if item.withdrawn:
            return outcome._replace(state=Item.State.SETTLED if outcome.label else Item.State.UNUSABLE)
        if item.round.is_check:
            return outcome
        if item.in_review:
            return outcome._replace(state=Item.State.DISPUTED)
        if unfinished and skipped and (len(skipped) >= SKIPS_TO_CLOSE or self._is_everyone(skipped)):
            return Outcome(Item.State.UNUSABLE)
        if outcome.state == Item.State.DISPUTED and not item.round.yields_gold:
            return outcome._replace(state=Item.State.SETTLED)  # a pilot's disagreements are discussed, not ruled on
        return outcome

    def _who(self, state: Assignment.State) -> list[int]:
        return [annotator for annotator, lease in self.assignments.items() if lease.state == state]

    def _is_everyone(self, annotators: list[int]) -> bool:
        accounts = Annotator.objects.filter(pk__in=annotators, user__isnull=False).values("user")
        return not self.votes and not labellers(self.item.round).exclude(pk__in=accounts).exists()

    def wanted_seats(self, state: str) -> list[int]:
        if state == Item.State.OPEN:
            return list(range(self.item.seats))
        return [self.item.seats] if state == Item.State.TIE_BREAK else []

    def free_seats(self, state: str) -> list[int]:
        taken = {vote.seat for vote in self.votes.values()}
        taken |= {lease.seat for lease in self.assignments.values() if lease.state == Assignment.State.OPEN}
        return [seat for seat in self.wanted_seats(state) if seat not in taken]

    def seat_for(self, annotator_id: int, free: list[int]) -> int | None:
        """Which of the free seats someone may take: their old one if they can, or else one that nobody has held."""
        earlier = self.assignments.get(annotator_id)
        if annotator_id in self.votes or (earlier and earlier.state != Assignment.State.EXPIRED):
            return None
        if earlier and earlier.seat in free:
            return earlier.seat
        if earlier and earlier.suggestion:
            return None  # they have seen the pre-label, so they cannot fill a blind seat
        held = {assignment.seat for assignment in self.assignments.values()}
        return min(free, key=lambda seat: seat in held, default=None)

    def derive(self) -> None:
        """Set the item's derived fields. Leases on seats that are no longer wanted are ended."""
        item, first = self.item, sorted(self.votes_of(Vote.Kind.FIRST), key=lambda vote: vote.annotator_id)
        item.state, item.label, item.settled_by = self.outcome()
        seatless = item.round.is_check and not item.withdrawn
        for lease in self.assignments.values():
            if lease.state == Assignment.State.OPEN and not (seatless or lease.seat in self.wanted_seats(item.state)):
                change(lease, state=Assignment.State.EXPIRED)
        item.lane = self._lane()
        item.first_votes = " ".join(f"{vote.annotator_id}:{vote.label}" for vote in first)
        item.guideline = min((vote.guideline for vote in first), default=0)
        item.voted_on = timezone.localdate(max(vote.created_at for vote in first)) if first else None
        if not item.has_siblings:
            item.is_gold = bool(item.label) and item.round.yields_gold

    def _lane(self) -> str:
        free = self.free_seats(self.item.state)
        if not free:
            return ""
        if self.item.state == Item.State.TIE_BREAK:
            stage = lanes.TIE_BREAK
        else:
            stage = lanes.HAS_VOTE if self.votes else lanes.TOUCHED if self.assignments else lanes.FRESH
        return lanes.lane_of(
            stage, {key for key in (*self.assignments, *self.votes) if self.seat_for(key, free) is None}
        )


def change(row: Any, **values: Any) -> None:
    """Set some fields and write only those."""
    for name, value in values.items():
        setattr(row, name, value)
    save(row, values)


def locked(items: QuerySet[Item], skip_locked: bool = False) -> QuerySet[Item]:
    """Everyone locks items in the same order, so nobody deadlocks."""
    rows = items.select_related("round").order_by("rank", "pk")
    return rows.select_for_update(of=("self",), no_key=True, skip_locked=skip_locked)


@contextmanager
def editing(items: QuerySet[Item]) -> Iterator[list[Ledger]]:
    """Open the ledgers of at most one batch of items, in a transaction. Their outcomes are saved on the way out."""
    with transaction.atomic():
        rows = list(locked(items))
        if not any(item.has_siblings for item in rows):
            with ledgers_of(rows) as ledgers:
                yield ledgers
            return
    # Gold may pass between a post's items, so start again and lock them all at once: one by one could deadlock.
    with transaction.atomic():
        list(locked(Item.objects.filter(post__in=[item.post_id for item in rows])))
        with ledgers_of(list(locked(items.filter(pk__in=[item.pk for item in rows])))) as ledgers:
            yield ledgers


@contextmanager
def editing_one(item_id: int) -> Iterator[Ledger]:
    """As `editing`, and quicker."""
    with transaction.atomic():
        [item] = _locked_item(item_id)
        if not item.has_siblings:
            with ledgers_of([item]) as [ledger]:
                yield ledger
            return
    with editing(Item.objects.filter(pk=item_id)) as [ledger]:
        yield ledger


_locked_item = prepared(lambda pk: locked(Item.objects.filter(pk=pk)))
_assignments_on = prepared(lambda items: Assignment.objects.filter(item__in=items))
_votes_on = prepared(lambda items: Vote.objects.filter(item__in=items, standing=True))


@contextmanager
def ledgers_of(items: list[Item]) -> Iterator[list[Ledger]]:
    """As `editing`, for items that the caller's transaction has locked."""
    ledgers = {item.pk: Ledger(item) for item in items}
    if touched := [item.pk for item in items if item.lane != lanes.FRESH_LANE]:
        for assignment in _assignments_on(touched):
            ledgers[assignment.item_id].assignments[assignment.annotator_id] = assignment
        for vote in _votes_on(touched):
            ledgers[vote.item_id].votes[vote.annotator_id] = vote
    before = {item.pk: (Facts.of(item), [getattr(item, name) for name in CHANGEABLE]) for item in items}

    yield list(ledgers.values())

    counts: Counter[Facts] = Counter()
    relabelled = set()
    for ledger in ledgers.values():
        ledger.derive()
        item, (facts, values) = ledger.item, before[ledger.item.pk]
        if changed := [name for name, old in zip(CHANGEABLE, values, strict=True) if getattr(item, name) != old]:
            save(item, changed)
        if not item.round.is_check:
            counts[facts] -= 1
            counts[Facts.of(item)] += 1
        if item.has_siblings and "label" in changed:
            relabelled.add(item.post_id)
    counts.update(pass_gold_on(relabelled))
    if changes := {facts: count for facts, count in counts.items() if count}:
        recount(changes)


def pass_gold_on(post_ids: Iterable[int]) -> Counter[Facts]:
    """Of a post's items, the latest with a label in a round that yields gold holds it. Returns what to recount."""
    counts: Counter[Facts] = Counter()
    siblings = list(locked(Item.objects.filter(post__in=post_ids))) if post_ids else []
    candidates = sorted((item for item in siblings if item.label and item.round.yields_gold), key=lambda item: item.pk)
    holder = {item.post_id: item for item in candidates}
    for item in sorted(siblings, key=lambda item: not item.is_gold):  # the old holder lets go first
        if item.is_gold != (holder.get(item.post_id) is item):
            counts[Facts.of(item)] -= 1
            change(item, is_gold=not item.is_gold)
            counts[Facts.of(item)] += 1
    return counts
