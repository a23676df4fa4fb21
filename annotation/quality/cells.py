"""The posts behind a cell of a confusion matrix."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from django.db.models import Max, Q, QuerySet

from annotation.agreement.levels import Level
from annotation.models import Item
from annotation.schemes.tree import Scheme
from annotation.tallies import votes_in

STRETCH = 20_000  # item ids to a query
PATIENCE_S = 0.08


@dataclass(frozen=True)
class Cell:
    level: Level
    row: str
    column: str
    pair: Sequence[int] = ()  # the annotators of the row and the column; without them, any two

    def holds(self, first_votes: str) -> bool:
        labels = dict(votes_in(first_votes))
        if self.pair:
            return self.level.compare(*(labels.get(person, "") for person in self.pair)) == (self.row, self.column)
        wanted = Counter([self.row, self.column])
        groups = self.level.groups(tuple((1, label) for label in sorted(labels.values())))
        return any(wanted <= Counter({name: count for count, name in group}) for group in groups)

    def search(
        self, items: QuerySet[Item], scheme: Scheme, size: int, before: int | None
    ) -> tuple[list[int], int | None]:
        """Up to `size` ids, newest first, and where to go on. It gives fewer rather than keep its reader waiting.

        The database narrows the search by text, and `holds` has the last word.
        """
        for name, person in zip((self.row, self.column), self.pair or ("", ""), strict=True):
            labels = [label for label in scheme.answers if self.level.class_of(label) == name]
            starts = [label for label in labels if label.rpartition("/")[0] not in labels]
            items = items.filter(Q(*(("first_votes__contains", f"{person}:{x}") for x in starts), _connector=Q.OR))
        rows, found, deadline = (
            items.order_by("-pk").values_list("pk", "first_votes"),
            [],
            time.monotonic() + PATIENCE_S,
        )
        end = Item.objects.aggregate(last=Max("pk", default=0))["last"] + 1
        before, holds = end if before is None else min(before, end), cache(self.holds)
        while before > 0:
            batch = list(rows.filter(pk__range=(before - STRETCH, before - 1))[:1000])
            found += [pk for pk, first_votes in batch if holds(first_votes)]
            if len(found) > size:
                return found[:size], found[size - 1]
            before = batch[-1][0] if len(batch) == 1000 else before - STRETCH
            if before > 0 and time.monotonic() > deadline:
                return found, before
        return found, None
