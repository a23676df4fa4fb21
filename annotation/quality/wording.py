"""Figures as people read them."""

from collections.abc import Sequence

UNDEFINED = "–"


def number(value: float | None, percent: bool = False, digits: int = 3) -> str:
    if value is None:
        return UNDEFINED
    return f"{value:.{digits - 2}%}" if percent else f"{value:z.{digits}f}"


def interval(ends: Sequence[float] | None, percent: bool = False, digits: int = 3) -> str:
    return " to ".join(number(end, percent, digits) for end in ends) if ends else ""
