"""What every reader is given, and what it yields."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from typing import Any, NamedTuple

from tiebreak.errors import Refusal

SAMPLE_ROWS = 1000
SAMPLE_CHARACTERS = 20_000_000
MOST_COLUMNS = 20_000  # Excel has 16,384
FORMATS = ("csv", "excel", "json", "jsonl", "parquet", "lines")
DELIMITERS = {"comma": ",", "tab": "\t", "semicolon": ";", "pipe": "|"}
QUOTINGS = ("csv", "none")


@dataclass
class Reading:
    """How to read a file. What is left empty is worked out from its contents."""

    format: str = ""
    encoding: str = ""
    delimiter: str = ""
    quoting: str = ""
    sheet: str = ""
    no_header: bool = False
    ragged: bool = False  # cells hold no line breaks, so a short row is a whole one
    language: str = ""  # of the project; says which Windows encoding to expect


Cells = dict[str, Any]
Row = tuple[int, Cells]  # with the line that it starts on


class Rejected(NamedTuple):
    """A row that cannot be used. The reason holds no post text, since it goes into reports."""

    line: int
    reason: str


class BadRow(Exception):
    """The row is to be rejected, for this reason."""


class DoubtfulRow(BadRow):
    """It casts doubt on the whole file, or on how it is being read."""


@dataclass
class Table:
    """A file as named columns. Its rows can be read once; `sample` holds the first of them."""

    name: str
    format: str
    columns: list[str]
    rows: Iterator[Row | Rejected]
    notes: list[str] = field(default_factory=list)  # choices made in reading that the user should hear of
    unit: str = "line"
    tool: str = ""  # the annotation tool whose export it is

    def __post_init__(self) -> None:
        head = first_rows(self.rows, SAMPLE_ROWS)
        self.rows = chain(head, self.rows)
        self.rows_at_once = max(len(head), 1)  # that fit in memory, to judge by the first
        self.sample: list[Cells] = [row[1] for row in head if not isinstance(row, Rejected)]
        self.first_fault = next((row for row in head if isinstance(row, Rejected)), None)
        self.columns = self.columns or list(dict.fromkeys(chain.from_iterable(self.sample)))
        check_width(len(self.columns))


def first_rows[T](rows: Iterator[T], count: int) -> list[T]:
    """Fewer, if they are huge."""
    head, room = [], SAMPLE_CHARACTERS
    for row in islice(rows, count):
        head.append(row)
        if (room := room - len(repr(row))) < 0:
            break
    return head


def check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise Refusal(f"The file has more than the limit of {MOST_COLUMNS:,} columns.")


@lru_cache(10_000)
def plain_name(name: str) -> str:
    """`Tweet ID`, `tweet_id` and `tweetId` are one name."""
    return "".join(name.casefold().replace("_", " ").replace("-", " ").split())


def has_name(cells: Iterable[Any], names: Collection[str]) -> bool:
    return any(isinstance(cell, str) and len(cell) < 200 and plain_name(cell) in names for cell in cells)


def as_text(value: Any) -> str:
    """A cell as its author saw it. Spreadsheets hold whole numbers as floats."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e15 else "" if value != value else str(value)
    return "" if value is None else str(value)


def whole_rows(table: Table) -> Iterator[tuple[int, Cells]]:
    """For readers that part of a file would mislead: one bad row stops them."""
    for row in table.rows:
        if isinstance(row, Rejected):
            raise Refusal(f"{table.name}, {table.unit} {row.line}: {row.reason}")
        yield row
