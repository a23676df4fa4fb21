"""Where the marks of a chart go. Templates draw them, as the security policy allows no inline style."""

from collections.abc import Mapping
from datetime import date
from math import floor
from typing import Any

from annotation.quality.agreement import Figures

WIDTH, LEFT, TOP, BOTTOM = 960, 44, 22, 196
MOST_DATES = 7
SHADES = 6


def shade(value: float | None) -> int:
    """From 0 for nothing, or less, to 5 for nearly 1."""
    return min(max(int((value or 0) * SHADES), 0), SHADES - 1)


def trend_chart(periods: list[Figures], guidelines: Mapping[int, date]) -> dict[str, Any] | None:
    """Raw agreement and alpha over time, with a mark where each version of the guidelines came out."""
    if len(periods) < 2:
        return None
    first: date = periods[0]["from"]
    days: int = (periods[-1]["to"] - first).days + 1
    lowest = floor(4 * min([0, *(period["alpha_interval"][0] for period in periods if period["alpha"] is not None)]))

    def x(*span: date) -> int:
        return round(LEFT + (WIDTH - LEFT) * (sum((day - first).days for day in span) / len(span) + 0.5) / days)

    def y(value: float) -> int:
        return round(TOP + (BOTTOM - TOP) * (1 - value) / (1 - lowest / 4))

    def marks(name: str) -> list[tuple[int, ...]]:
        defined = (period for period in periods if period[name] is not None)
        return [(x(p["from"], p["to"]), y(p[name]), *map(y, p[f"{name}_interval"])) for p in defined]

    dates: list[tuple[int, date]] = []
    for period in periods:
        if not dates or x(period["from"]) - dates[-1][0] >= WIDTH / MOST_DATES:
            dates.append((x(period["from"]), period["from"]))
    return {
        "grid": [(y(quarter / 4), f"{quarter / 4:g}") for quarter in range(lowest, 5)],
        "dates": dates,
        "series": {"percent": marks("percent"), "alpha": marks("alpha")},
        "guidelines": [(x(day), number) for number, day in guidelines.items() if 0 <= (day - first).days < days],
    }
