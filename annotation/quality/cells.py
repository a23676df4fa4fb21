"""The posts behind a cell of a confusion matrix."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from django.db.models import Q, QuerySet

from annotation.agreement.levels import Level
from annotation.models import Item
from annotation.schemes.tree import Scheme
from annotation.tallies import votes_in
from collection.scanning import Found, newest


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

    def search(self, items: QuerySet[Item], scheme: Scheme, count: int, before: int) -> Found:
        """The database narrows the search by text, and `holds` has the last word."""
        for name, person in zip((self.row, self.column), self.pair or ("", ""), strict=True):
            labels = [label for label in scheme.answers if self.level.class_of(label) == name]
            starts = [label for label in labels if label.rpartition("/")[0] not in labels]
            items = items.filter(Q(*(("first_votes__contains", f"{person}:{x}") for x in starts), _connector=Q.OR))
        rows, holds = items.values_list("pk", "first_votes"), cache(self.holds)
        return newest(rows, Item.objects.all(), count, before, lambda row: holds(row[1]))
