"""The rows of an export, and the types of their columns."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any

from annotation.gold.records import Record
from annotation.schemes.tree import Scheme

# A type is str, int, float or bool; a list of one type; a dict of types; or `object` for free JSON.
Types = dict[str, Any]

VOTE: Types = {"annotator": str, "label": str, "kind": str, "guideline": int, "suggestion": str, "seconds": float}
SAMPLE: Types = {"id": int, "seed": int, "arm": str, "terms": [str], "probability": float, "group_size": int}
POST: Types = {"id": str, "text": str, "sample": SAMPLE, "split": str, "source": str, "language": str}
POST |= {"posted_at": str, "metadata": object}
DRAWN: Types = {"split": str, "arm": str, "weight": float, "round": str}
SETTLED: Types = {"settled_by": str, **DRAWN, "suggested": bool, "reason": str}
SETTLED |= {"distribution": [{"label": str, "votes": int}], "votes": [VOTE]}


class RowMaker:
    def __init__(self, scheme: Scheme) -> None:
        self.scheme = scheme
        self.levels = [f"level_{name.lower()}" for name in scheme.levels]
        name = scheme.derived.name if scheme.derived else ""
        self.grade = "grade" if name in {*self.levels, *SETTLED} else name
        labelled = dict.fromkeys(filter(None, ("id", "text", "label", *self.levels, self.grade)), str)
        self.gold_types: Types = labelled | SETTLED
        self.vote_types: Types = labelled | VOTE | DRAWN
        self._label_columns = cache(self._spell_out)

    def _spell_out(self, label: str) -> Record:
        columns = {"label": label} | dict.fromkeys(self.levels) | dict(zip(self.levels, label.split("/"), strict=False))
        return columns | {self.grade: self.scheme.grade_of(label)} if self.grade else columns

    def gold_rows(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            votes = record["votes"]
            labels, suggested = [], False
            for vote in votes:
                labels.append(vote["label"])
                suggested = suggested or vote["suggestion"] is not None
            yield {
                "id": record["id"],
                "text": record["text"],
                **self._label_columns(record["label"]),
                "settled_by": record["settled_by"],
                "split": record["split"],
                "arm": record["arm"],
                "weight": _weight(record),
                "round": record["round"],
                "suggested": suggested,
                "reason": record["reason"],
                "distribution": _distribution(*labels),
                "votes": votes,
            }

    def vote_rows(self, votes: Iterable[Record]) -> Iterator[Record]:
        """From what `single_votes` gives."""
        for vote in votes:
            row = vote | self._label_columns(vote["label"]) | {"weight": _weight(vote)}
            yield {column: row[column] for column in self.vote_types}


def single_votes(records: Iterable[Record]) -> Iterator[Record]:
    return (record | vote for record in records for vote in record["votes"])


def _weight(record: Record) -> float | None:
    """How many posts of its arm's part of the pool it stands for."""
    return float(record["group_size"] / record["probability"]) if record["probability"] else None


@lru_cache(1000)
def _distribution(*labels: str) -> list[Record]:
    return [{"label": label, "votes": count} for label, count in Counter(sorted(labels)).most_common()]
