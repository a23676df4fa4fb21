"""The figures of one level, as plain data."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from annotation.agreement import coefficients
from annotation.agreement.coefficients import Array, Estimate
from annotation.agreement.levels import Level, Votes

Figures = dict[str, Any]
Patterns = Iterable[tuple[Votes, int]]  # the votes on an item, and how many items have them


def flat(**estimates: Estimate | None) -> Figures:
    """`alpha` and `alpha_interval`, both None where it is undefined."""
    figures: Figures = {}
    for name, estimate in estimates.items():
        figures[name] = estimate.value if estimate else None
        figures[f"{name}_interval"] = [estimate.low, estimate.high] if estimate else None
    return figures


class Comparison:
    """The votes that meet at a level."""

    def __init__(self, level: Level, patterns: Patterns) -> None:
        self.level, self.item_count = level, 0
        rows: dict[Votes, int] = defaultdict(int)
        for votes, items in patterns:
            groups = level.groups(votes)
            self.item_count += items if groups else 0
            for group in groups:
                rows[group] += items
        columns = _columns(level, (name for row in rows for _, name in row))
        self.classes, self.votes = list(columns), np.zeros((len(rows), len(columns)))
        for row, group in enumerate(rows):
            for count, name in group:
                self.votes[row, columns[name]] = count
        self.items = np.array(list(rows.values()), float)

    def brief(self, library: bool = False) -> Figures:
        return {"items": self.item_count} | flat(
            percent=coefficients.raw_agreement(self.votes, self.items),
            alpha=coefficients.krippendorff_alpha(self.votes, self.items, self.level.ordered, library),
        )

    def summary(self, library: bool = True) -> Figures:
        level, votes, items = self.level, self.votes, self.items
        metric = "ordinal" if level.ordered else "nominal"
        about = {"level": level.name, "heading": level.heading, "title": level.title, "metric": metric}
        more = flat(fleiss=coefficients.fleiss_kappa(votes, items, library), ac1=coefficients.gwet_ac1(votes, items))
        return about | self.brief(library) | more | {"votes": int(items @ votes.sum(1))}

    def by_class(self) -> list[Figures]:
        """Each class against all the others."""
        figures, sizes = [], self.votes.sum(1)
        for name, own in zip(self.classes, self.votes.T, strict=True):
            votes = np.column_stack([own, sizes - own])
            figures.append(
                {"class": name, "items": int(self.items @ (own > 0)), "votes": int(self.items @ own)}
                | flat(
                    specific=coefficients.specific_agreement(votes, self.items),
                    alpha=coefficients.krippendorff_alpha(votes, self.items, library=False),
                )
            )
        return figures

    def confusion(self) -> Figures:
        """How many items have one vote for the row's class and another for the column's."""
        given = self.votes > 0
        table = (given.T * self.items) @ given
        np.fill_diagonal(table, self.items @ (self.votes > 1))
        return {"classes": self.classes, "items": table.astype(int).tolist()}


def pair_table(level: Level, labels: Mapping[tuple[str, str], int]) -> tuple[list[str], Array]:
    """The classes, and the items by the first person's answer (rows) and the second's (columns)."""
    cells = [(cell, items) for pair, items in labels.items() if (cell := level.compare(*pair))]
    columns = _columns(level, (name for cell, _ in cells for name in cell))
    table = np.zeros((len(columns), len(columns)))
    for (one, other), items in cells:
        table[columns[one], columns[other]] += items
    return list(columns), table


def pair_figures(table: Array, library: bool = True) -> Figures:
    items, same = table.sum(), table.trace()
    percent = coefficients.raw_agreement(np.array([[2.0, 0], [1, 1]]), np.array([same, items - same]))
    return {"items": int(items)} | flat(percent=percent, cohen=coefficients.cohen_kappa(table, library))


def _columns(level: Level, seen: Iterable[str]) -> dict[str, int]:
    """The level's classes, then any partial paths among those seen."""
    return {name: place for place, name in enumerate(level.classes + sorted(set(seen).difference(level.classes)))}
