"""From votes to an outcome. It knows nothing of Django."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from annotation.schemes.tree import prefixes

SETTLED_BY = ("agreement", "majority", "partial", "adjudication", "import", "single")


class Outcome(NamedTuple):
    state: str
    label: str = ""
    settled_by: str = ""


def majority_path(labels: Sequence[str]) -> str:
    """The longest path that a strict majority shares."""
    support = Counter(prefix for label in labels for prefix in prefixes(label))
    return max((path for path, count in support.items() if 2 * count > len(labels)), key=len, default="")


def resolve(first: Sequence[str], third: str | None, seats: int, tie_break: bool) -> Outcome:
    """`first` are the first votes, of `seats` wanted; `third` is the tie-break, if one was cast."""
    if not first or len(first) < seats:
        return Outcome("open")
    if len(set(first)) == 1:
        return Outcome("settled", first[0], "agreement" if len(first) > 1 else "single")
    if len(first) == 2 and tie_break and third is None:
        return Outcome("tie-break")
    labels = [*first, third] if third else first
    path = majority_path(labels)
    if 2 * labels.count(path) > len(labels):
        return Outcome("settled", path, "majority")
    return Outcome("disputed", path, "partial" if path else "")
