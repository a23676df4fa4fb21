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
COPIED = ("id", "text", "settled_by", "split", "arm", "round", "reason", "votes")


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
        """Filling in a copy of a blank row is quicker than building one."""
        blank = cache(lambda label: dict.fromkeys(self.gold_types) | self._label_columns(label) | {"suggested": False})
        for record in records:
            row, labels = blank(record["label"]).copy(), []
            for column in COPIED:
                row[column] = record[column]
            for vote in record["votes"]:
                labels.append(vote["label"])
                if vote["suggestion"]:
                    row["suggested"] = True
            row["weight"], row["distribution"] = _weight(record), _distribution(*labels)
            yield row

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
