"""Where the marks of the report's charts go. Templates draw them as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from modeling.reports.tables import Table, show


@dataclass
class Axis:
    """Maps values onto pixels, between round bounds."""

    low: float
    high: float
    step: float
    start: float
    end: float

    @classmethod
    def around(cls, values: Sequence[float], start: float, end: float) -> Axis:
        span = max(max(values) - min(values), 0.02)
        unit = 10 ** math.floor(math.log10(span / 5))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= span / 5)
        low, high = math.floor(min(values) / step + 1e-9) * step, math.ceil(max(values) / step - 1e-9) * step
        return cls(low - step * (low == high), high, step, start, end)

    def at(self, value: float) -> str:
        return f"{self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start):.1f}"

    def ticks(self) -> list[tuple[str, str]]:
        values = [self.low + self.step * number for number in range(round((self.high - self.low) / self.step) + 1)]
        return [(self.at(value), f"{round(value, 6):,.10g}") for value in values]


def line_chart(table: Table, diagonal: bool = False) -> dict[str, Any]:
    """The table's second column against its first."""
    xs, ys = [row[0] for row in table.rows], [row[1] for row in table.rows]
    across = Axis.around([0, 1] if diagonal else [0, *xs], 60, 455)
    up = Axis.around([0, 1] if diagonal else ys, 215, 12)
    points = [
        {
            "x": across.at(row[0]),
            "y": up.at(row[1]),
            "title": ", ".join(map("{} {}".format, table.columns, map(show, row), strict=True)),
        }
        for row in table.rows
    ]
    return {"across": across.ticks(), "up": up.ticks(), "points": points, "diagonal": diagonal, "table": table}


def dot_chart(table: Table) -> dict[str, Any]:
    """A line of dots for each row."""
    across = Axis.around([value for row in table.rows for value in row[1:]], 150, 460)
    rows = [
        {"name": row[0], "y": 14 + 22 * number, "dots": [(across.at(value), show(value)) for value in row[1:]]}
        for number, row in enumerate(table.rows)
    ]
    return {"across": across.ticks(), "rows": rows, "bottom": 22 * len(rows) + 6, "table": table}


def heat_map(table: Table, by_row: bool = False) -> dict[str, Any]:
    """Each cell with a shade from 0 to 5: of its value, or of its share of the row."""
    rows = []
    for name, *values in table.rows:
        whole = (sum(values) or 1) if by_row else 1
        cells = [(show(value) if by_row or value is None else f"{value:.2f}", value or 0) for value in values]
        rows.append({"name": name, "cells": [(text, round(5 * max(value, 0) / whole)) for text, value in cells]})
    return {"rows": rows, "table": table}
