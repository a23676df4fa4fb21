"""Works every item out again from its votes. Items that differ only in who voted are judged once, as one shape."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from django.db import connection
from django.db.models import Count, Sum

from annotation.models import Assignment, Item, Round, Tally, Vote
from annotation.queue.ledger import Ledger
from annotation.tallies import Facts, Key, keys_of

PERSONAL = (Tally.Kind.PERSON, Tally.Kind.PAIR)

_SHAPES = """
    SELECT round_id, seats, ruling, ruled_by, in_review, withdrawn, state, label, settled_by, lane != '',
        (SELECT {join}(kind || ':' || COALESCE(seat, -1) || ':' || label, ' ')
            FROM annotation_vote WHERE item_id = item.id AND standing),
        (SELECT {join}(state || ':' || COALESCE(seat, -1), ' ')
            FROM annotation_assignment WHERE item_id = item.id AND state != 'voted'),
        first_votes = COALESCE((SELECT {join}(ballot, ' ') FROM (
            SELECT annotator_id || ':' || label AS ballot FROM annotation_vote
            WHERE item_id = item.id AND standing AND kind = 'first' ORDER BY annotator_id) AS ballots), ''),
        arm, split, is_gold, guideline, voted_on, COUNT(*), MIN(id)
    FROM annotation_item AS item GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18
"""


class Shape(NamedTuple):
    round_id: int
    seats: int
    ruling: str
    ruled_by: str
    in_review: bool
    withdrawn: bool
    state: str
    label: str
    settled_by: str
    on_offer: bool
    votes: str | None  # the standing ones, as kind:seat:label
    leases: str | None  # those without a vote, as state:seat
    lists_its_votes: bool


class Survey:
    """`crowded` and `stale` map one item of each faulty shape to how many there are like it."""

    def __init__(self) -> None:
        self.rounds = Round.objects.in_bulk()
        self.items = 0
        self.crowded: dict[int, int] = {}
        self.stale: dict[int, int] = {}
        self.counts: Counter[Key] = Counter()
        verdicts: dict[Shape, tuple[bool, bool, str]] = {}
        with connection.cursor() as cursor:
            cursor.execute(_SHAPES.format(join="group_concat" if connection.vendor == "sqlite" else "string_agg"))
            for *parts, arm, split, is_gold, guideline, day, items, example in cursor:
                if (shape := Shape(*parts)).round_id not in self.rounds:
                    continue  # practice and control posts have no seats, and count nowhere
                crowded, stale, ballots = verdicts.get(shape) or verdicts.setdefault(shape, self._judge(shape))
                self.items += items
                if crowded:
                    self.crowded[example] = items
                if stale:
                    self.stale[example] = items
                outcome = (shape.state, shape.label, shape.settled_by, bool(is_gold))
                day = date.fromisoformat(day) if isinstance(day, str) else day
                self._count(Facts(shape.round_id, arm, split, *outcome, ballots, guideline, day), items, False)

    def _judge(self, shape: Shape) -> tuple[bool, bool, str]:
        """Whether it has too many people, whether what is stored is stale, and first votes by nobody in particular."""
        ledger = _ledger_of(shape, self.rounds[shape.round_id])
        outcome, first = ledger.outcome(), ledger.votes_of(Vote.Kind.FIRST)
        held = [lease.seat for lease in ledger.assignments.values() if lease.state == Assignment.State.OPEN]
        third = [vote.seat for vote in ledger.votes_of(Vote.Kind.TIE_BREAK)]
        taken = [*(vote.seat for vote in first), *third, *held]
        crowded = (
            len(set(taken)) < len(taken)
            or not {vote.seat for vote in first} <= set(range(shape.seats))
            or not set(third) <= {shape.seats}
            or not set(held) <= set(ledger.wanted_seats(shape.state))
        )
        # Whether "everyone" skipped it depends on who was in the team at the time.
        skipped = not shape.votes and Assignment.State.SKIPPED in (shape.leases or "")
        either = skipped and {outcome.state, shape.state} == {Item.State.OPEN, Item.State.UNUSABLE}
        stale = (
            not (either or outcome == (shape.state, shape.label, shape.settled_by))
            or bool(shape.on_offer) != bool(ledger.free_seats(shape.state))
            or not shape.lists_its_votes
        )
        return crowded, stale, " ".join(f"0:{vote.label}" for vote in first)

    def _count(self, facts: Facts, items: int, personal: bool) -> None:
        for kind, major, minor, what in keys_of(facts):
            if (kind in PERSONAL) == personal:
                self.counts[facts.round_id, facts.arm, kind, major, minor, what] += items

    def miscounts(self) -> Iterator[Key]:
        """The running counts that differ from a fresh count. Call it once."""
        voted = Item.objects.filter(round__in=self.rounds, first_votes__contains=" ")
        for round_id, arm, ballots, items in voted.values_list("round", "arm", "first_votes").annotate(Count("pk")):
            self._count(Facts(round_id, arm, "", first_votes=ballots), items, True)
        stored = Tally.objects.filter(round__in=self.rounds).values_list(
            "round", "arm", "kind", "major", "minor", "what"
        )
        for row in stored.annotate(Sum("items")):
            self.counts[row[:6]] -= row[6]
        return (key for key, difference in self.counts.items() if difference)


def _ledger_of(shape: Shape, round: Round) -> Ledger:
    given = {name: getattr(shape, name) for name in ("seats", "ruling", "ruled_by", "in_review", "withdrawn")}
    ledger = Ledger(Item(round=round, **given))
    for person, vote in enumerate((shape.votes or "").split(), 1):
        kind, seat, label = vote.split(":", 2)
        ledger.votes[-person] = Vote(kind=kind, seat=_seat(seat), label=label)
    for person, lease in enumerate((shape.leases or "").split(), len(ledger.votes) + 1):
        state, seat = lease.split(":")
        ledger.assignments[-person] = Assignment(state=state, seat=_seat(seat))
    return ledger


def _seat(text: str) -> int | None:
    return None if text == "-1" else int(text)
