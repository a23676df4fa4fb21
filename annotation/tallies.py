"""Running counts of items, kept in the transaction that changes them, so that no report has to read every vote."""

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

from annotation.models import Item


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
    def of(cls, item: Item) -> "Facts":
        return cls._make(getattr(item, name) for name in cls._fields)


def recount(changes: Mapping[Facts, int]) -> None:
    """Add items to the counts or, with a negative number, take them out."""
