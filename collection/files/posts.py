"""From a table's rows to posts."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import xxhash

from collection.files.columns import column_named, describe_columns, is_about_author, usual_column
from collection.files.rows import Cells, Reading, Rejected, Table, as_text
from collection.files.tables import read_table
from collection.records import LONGEST_ID, LONGEST_TEXT, PostRecord, parse_time
from tiebreak.errors import Refusal
from tiebreak.spreadsheets import unescape_cell

ROUNDED = re.compile(r"\d([.,]\d+)?[Ee]\+\d{2,3}|\d[.,]\d+[Ee]\d{2}")
LANGUAGE = re.compile(r"[A-Za-z]{2,3}(?=$|[-_])")
# The first columns of Tiebreak's gold, votes and posts exports.
OWN_HEADERS = (["label", "settled_by", "split"], ["annotator", "label", "kind"], ["sample", "split", "source"])


class BadRow(Exception):
    """The row cannot be used. The message holds no post text."""


class DoubtfulRow(BadRow):
    """It casts doubt on the whole file, or on how it is being read."""


def is_own_export(table: Table) -> bool:
    return table.columns[:2] == ["id", "text"] and table.columns[2:5] in OWN_HEADERS


def stable_id(*parts: str) -> str:
    return xxhash.xxh3_128_hexdigest("\x1f".join(parts).encode(errors="replace"))[:20]


@dataclass
class PostColumns:
    """Which column holds what. All others are metadata."""

    text: str
    ids: list[str]
    author: str
    time: str
    language: str
    escaped: bool  # Tiebreak's own CSV, with apostrophes before formulas
    used: set[str] = field(default_factory=set)

    @classmethod
    def find(cls, table: Table, text: str = "", ids: Sequence[str] = (), author: str = "") -> "PostColumns":
        keys = [column_named(table, column) for column in ids]
        text = column_named(table, text) if text else usual_column(table, "text", keys)
        text = text or ("1" if table.columns == ["1"] else "")
        keys = keys or [usual_column(table, "id", [text]) or "id"]  # JSON may bring it in a later row
        author = column_named(table, author) if author else usual_column(table, "author", [text, *keys])
        time, language = (usual_column(table, role, [text]) for role in ("time", "language"))
        escaped = table.format == "csv" and is_own_export(table) and _was_escaped(table)
        return cls(text, keys, author, time, language, escaped, {text, author, *(keys if len(keys) == 1 else ())})

    def keep(self, column: str) -> None:
        """Keep a column in the metadata, whatever else it holds."""
        if column == self.author or is_about_author(column):
            raise Refusal(f"Column “{column}” names authors, who are never stored or shown.")
        self.used.discard(column)
        self.time, self.language = ("" if name == column else name for name in (self.time, self.language))

    def require_text(self, table: Table) -> None:
        if not table.sample:
            fault = table.first_fault
            cause = f" {table.unit.capitalize()} {fault.line}: {fault.reason}" if fault else ""
            raise Refusal(f"{table.name} holds no posts.{cause}")
        if not self.text:
            raise Refusal(
                f"Which column of {table.name} holds the text? Give --text-column, with --no-header if the first row "
                f"is a post. {describe_columns(table)}"
            )

    def post(self, cells: Cells) -> PostRecord:
        """Its id is empty if the row has none."""
        if self.escaped:
            cells |= {name: unescape_cell(cell) for name, cell in cells.items()}
        post = PostRecord(self._id(cells), self._text(cells) if self.text else "")
        if self.author:
            post.author = as_text(cells.get(self.author))
        if self.used.issuperset(cells):
            return post
        rest = {name: cell for name, cell in cells.items() if name not in self.used and cell not in ("", None)}
        if self.time in rest and (time := parse_time(rest[self.time])):
            post.posted_at = time
            del rest[self.time]
        if self.language in rest and (code := LANGUAGE.match(as_text(rest[self.language]))):
            post.language = code[0].lower()
            del rest[self.language]
        post.metadata = {name: cell for name, cell in rest.items() if not _is_about_author(name)}
        return post

    def _id(self, cells: Cells) -> str:
        if len(self.ids) != 1:
            return stable_id(*(as_text(cells.get(column)) for column in self.ids)) if self.ids else ""
        key = as_text(cells.get(self.ids[0]))
        if not key.isdecimal():
            if ROUNDED.fullmatch(key):
                raise DoubtfulRow(
                    f"The id {key} in column “{self.ids[0]}” has been rounded by a spreadsheet. "
                    "Export the ids again as text, or give --no-ids."
                )
            if not _is_storable(key):
                raise BadRow("Its id holds a broken character.")
        if len(key) > LONGEST_ID:
            raise BadRow(f"Its id is longer than {LONGEST_ID} characters.")
        return key

    def _text(self, cells: Cells) -> str:
        cell = cells.get(self.text)
        if isinstance(cell, list):
            raise BadRow("Its text is a list.")
        text = as_text(cell)
        if not text:
            raise BadRow("Its text is empty.")
        if len(text) > LONGEST_TEXT:
            raise BadRow(f"Its text is longer than the limit of {LONGEST_TEXT:,} characters.")
        if not _is_storable(text):
            raise BadRow("Its text holds a NUL or a broken character; if many do, give --encoding.")
        return text


_is_about_author = lru_cache(1000)(is_about_author)


def _is_storable(text: str) -> bool:
    try:
        return b"\0" not in text.encode()
    except UnicodeEncodeError:
        return False


def _was_escaped(table: Table) -> bool:
    """An export made with --verbatim gives itself away by a formula without its apostrophe."""
    return not any(cells["text"].startswith(("=", "+", "-", "@")) for cells in table.sample)


def read_posts(
    path: Path, text_column: str = "", id_column: str = "", reading: Reading | None = None
) -> Iterator[PostRecord | Rejected]:
    """Every row of a file, in order: as a post with its other columns as metadata, or as the reason why not."""
    table = read_table(path, reading, [text_column, id_column])
    columns = PostColumns.find(table, text_column, [id_column] if id_column else [])
    columns.require_text(table)
    copies: Counter[str] = Counter()
    for row in table.rows:
        try:
            post = row if isinstance(row, Rejected) else columns.post(row[1])
        except DoubtfulRow as fault:
            raise Refusal(f"{table.name}, {table.unit} {row[0]}: {fault}") from None
        except BadRow as fault:
            post = Rejected(row[0], str(fault))
        if isinstance(post, PostRecord) and not post.id:
            copies[key := stable_id(post.text)] += 1
            post.id = key if copies[key] == 1 else f"{key}-{copies[key]}"
        yield post
