"""Running counts of items, kept in the transaction that changes them, so that no report has to read every vote."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import date
from itertools import combinations
from typing import NamedTuple

from django.db import connection, transaction
from xxhash import xxh3_64_intdigest

from annotation.models import Item, Tally
from tiebreak.database import batches
from tiebreak.prepared import execute

Kind = Tally.Kind
Key = tuple[int, str, int, int, int, str]  # round, arm, kind, major, minor, what

MOST_PAIRED = 32  # votes on one item. Pairs grow with the square, so a larger crowd is read from the items.
UNFINISHED = (Item.State.OPEN.value, Item.State.TIE_BREAK.value)

_ADD = """
    INSERT INTO annotation_tally (id, round_id, arm, kind, major, minor, what, items) VALUES {}
    ON CONFLICT (id) DO UPDATE SET items = annotation_tally.items + excluded.items
"""
_DROP_ZEROS = "DELETE FROM annotation_tally WHERE items = 0 AND id IN ({})"
_FREE_SHARD = "SELECT n FROM generate_series(0, 999) n WHERE pg_try_advisory_xact_lock(hashtext('tally'), n) LIMIT 1"


class Facts(NamedTuple):
    """What the counts depend on. Each is the item's field of that name."""

    round_id: int
    arm: str
    split: str
    state: str = Item.State.OPEN.value
    label: str = ""
    settled_by: str = ""
    is_gold: bool = False
    first_votes: str = ""
    guideline: int = 0
    voted_on: date | None = None

    @classmethod
    def of(cls, item: Item) -> Facts:
        return cls._make(getattr(item, name) for name in cls._fields)


def votes_in(first_votes: str) -> list[tuple[int, str]]:
    """The annotators and labels in an item's `first_votes`."""
    return [(int(person), label) for person, label in (vote.split(":", 1) for vote in first_votes.split())]


def keys_of(facts: Facts) -> Iterator[tuple[int, int, int, str]]:
    """The counts that an item is part of, as kind, major, minor and what."""
    votes = sorted(votes_in(facts.first_votes))
    yield Kind.STATE, len(votes), 0, f"{facts.split} {facts.state} {facts.settled_by} {facts.is_gold:d} {facts.label}"
    if facts.voted_on and facts.guideline and facts.state not in UNFINISHED:  # imported votes have no guideline
        yield Kind.FINISHED, facts.voted_on.toordinal(), 0, ""
    if len(votes) < 2:
        return
    labels = [label for _, label in votes]
    pattern = " ".join(f"{labels.count(label)}:{label}" for label in sorted(set(labels)))
    yield Kind.PATTERN, facts.guideline, 0, pattern
    if facts.voted_on:
        yield Kind.DAY_PATTERN, facts.voted_on.toordinal(), 0, pattern
        yield Kind.WEEK_PATTERN, facts.voted_on.toordinal() - facts.voted_on.weekday(), 0, pattern
    for person, _ in votes:
        yield Kind.PERSON, person, 0, ""
    if len(votes) > MOST_PAIRED:
        yield Kind.CROWD, 0, 0, ""
    else:
        for (one, label), (other, other_label) in combinations(votes, 2):
            yield Kind.PAIR, one, other, f"{label} {other_label}"


def recount(changes: Mapping[Facts, int]) -> None:
    """Add items to the counts or, with a negative number, take them out."""
    net: Counter[Key] = Counter()
    for facts, items in changes.items():
        for kind, major, minor, what in keys_of(facts):
            net[facts.round_id, str(facts.arm), int(kind), major, minor, what] += items
    with transaction.atomic(savepoint=False):
        shard = 0
        if connection.vendor == "postgresql":
            # Each transaction writes to rows of its own, so none waits for another here and none can deadlock.
            [shard] = execute(_FREE_SHARD).fetchone()
        rows = [(_row_id(key, shard), *key, items) for key, items in net.items() if items]
        for batch in batches(rows):
            marks = ", ".join(["(%s, %s, %s, %s, %s, %s, %s, %s)"] * len(batch))
            execute(_ADD.format(marks), [value for row in batch for value in row])
            # An item with many votes passes through many patterns, which would otherwise pile up as zeros.
            if lowered := [pk for pk, _, _, kind, *_, items in batch if items < 0 and kind != Kind.STATE]:
                execute(_DROP_ZEROS.format(", ".join(["%s"] * len(lowered))), lowered)


def _row_id(key: Key, shard: int) -> int:
    return xxh3_64_intdigest(repr(key).encode(), seed=shard) >> 1
