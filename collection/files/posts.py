"""From a table's rows to posts."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import xxhash

from collection.files.columns import column_named, describe_columns, is_about_author, is_own_export, usual_column
from collection.files.dates import is_day_first, written_date
from collection.files.rows import BadRow, Cells, DoubtfulRow, Reading, Rejected, Table, as_text
from collection.files.tables import read_table
from collection.records import LONGEST_ID, LONGEST_TEXT, PostRecord, is_storable, parse_time
from tiebreak.errors import Refusal
from tiebreak.spreadsheets import unescape_cell

ROUNDED = re.compile(r"\d([.,]\d+)?[Ee]\+\d{2,3}|\d[.,]\d+[Ee]\d{2}|\d{16,}[.,]0+")
WITH_POINT = re.compile(r"\d{1,15}\.0")  # pandas writes ids so, once one of them is missing
LANGUAGE = re.compile(r"[A-Za-z]{2,3}(?=$|[-_])")


def stable_id(*parts: str) -> str:
    return xxhash.xxh3_128_hexdigest("\x1f".join(parts).encode(errors="replace"))[:20]


class PostColumns:
    """Which column holds what. Those that are not `used` become metadata. `ids=None` ignores the file's ids."""

    def __init__(self, table: Table, text: str = "", ids: Sequence[str] | None = (), author: str = "") -> None:
        self.table = table
        self.ids = [column_named(table, column) for column in ids or ()]
        self.text = column_named(table, text) if text else usual_column(table, "text", self.ids)
        if table.columns == ["1"]:
            self.text = "1"
        if ids is not None and not ids:
            self.ids = [usual_column(table, "id", [self.text]) or "id"]  # JSON may bring it in a later row
        self.author = column_named(table, author) if author else usual_column(table, "author", [self.text, *self.ids])
        self.time, self.language = (usual_column(table, role, [self.text]) for role in ("time", "language"))
        self.used = {self.text, self.author, *(self.ids if len(self.ids) == 1 else ())}
        self.unread_dates = 0

        self._own = is_own_export(table)
        # An export made with --verbatim gives itself away by a formula without its apostrophe.
        formulas = (text.startswith(("=", "+", "-", "@")) for text in self._sampled("text"))
        self._escaped = self._own and table.format == "csv" and not any(formulas)
        self._day_first = is_day_first(self._sampled(self.time))
        keys = self._sampled(self.ids[0]) if len(self.ids) == 1 else []
        self._ids_have_points = bool(keys) and not self._own and all(map(WITH_POINT.fullmatch, keys))
        if not self._own and _end_in_zeros(keys):
            raise Refusal(f"{table.name}: {self._rounded(max(keys, key=len))}")

    def _sampled(self, column: str) -> list[str]:
        return [value for cells in self.table.sample if (value := as_text(cells.get(column)))]

    def keep(self, column: str) -> None:
        """Keep a column in the metadata, whatever else it holds."""
        if column == self.author or is_about_author(column):
            raise Refusal(f"Column “{column}” names authors, who are never stored or shown.")
        self.used.discard(column)
        self.time, self.language = ("" if name == column else name for name in (self.time, self.language))

    def require_text(self) -> None:
        table = self.table
        if not table.sample:
            fault = table.first_fault
            cause = f" {table.unit.capitalize()} {fault.line}: {fault.reason}" if fault else ""
            raise Refusal(f"{table.name} holds no posts.{cause}")
        if not self.text:
            raise Refusal(
                f"Which column of {table.name} holds the text? Give --text-column, with --no-header if the first row "
                f"is a post. {describe_columns(table)}"
            )

    def notes(self) -> Iterator[str]:
        if self.author:
            yield f"Column “{self.author}” was taken for the authors, who are stored only as a keyed hash."
        if self.unread_dates:
            yield (
                f"Column “{self.time}” has values ({self.unread_dates:,}) that are no dates, or could be read in two "
                "ways. They are kept as metadata, but a date filter needs the form 2024-03-15."
            )

    def post(self, cells: Cells) -> PostRecord:
        """Its id is empty if the row has none."""
        if self._escaped:
            cells |= {name: unescape_cell(cell) for name, cell in cells.items()}
        post = PostRecord(self._id(cells), self._text(cells) if self.text else "")
        if self.author:
            post.author = as_text(cells.get(self.author))
        if not self.used.issuperset(cells):
            rest = {name: cell for name, cell in cells.items() if name not in self.used and cell not in ("", None)}
            self._describe(post, _own_metadata(rest) if self._own else rest)
        return post

    def _describe(self, post: PostRecord, rest: Cells) -> None:
        if self.time in rest:
            post.posted_at = parse_time(rest[self.time]) or written_date(as_text(rest[self.time]), self._day_first)
            if post.posted_at:
                del rest[self.time]
            else:
                self.unread_dates += 1
        if self.language in rest and (code := LANGUAGE.match(as_text(rest[self.language]))):
            post.language = "" if code[0] == "und" else code[0].lower()
            del rest[self.language]
        post.metadata = {name: cell for name, cell in rest.items() if not is_about_author(name)}

    def _id(self, cells: Cells) -> str:
        if len(self.ids) != 1:
            return stable_id(*(as_text(cells.get(column)) for column in self.ids)) if self.ids else ""
        key = as_text(cells.get(self.ids[0]))
        if not key.isdecimal():
            if ROUNDED.fullmatch(key):
                raise DoubtfulRow(self._rounded(key))
            if not is_storable(key):
                raise BadRow("Its id holds a broken character.")
            key = key.removesuffix(".0") if self._ids_have_points else key
        if len(key) > LONGEST_ID:
            raise BadRow(f"Its id is longer than {LONGEST_ID} characters.")
        return key

    def _rounded(self, key: str) -> str:
        advice = "Export the ids again as text, or give --no-ids."
        return f"The id {key} in column “{self.ids[0]}” has been rounded by a spreadsheet. {advice}"

    def _text(self, cells: Cells) -> str:
        cell = cells.get(self.text)
        if isinstance(cell, list | dict):
            raise BadRow("Its text is a list or an object.")
        text = as_text(cell)
        if not text:
            raise BadRow("Its text is empty.")
        if len(text) > LONGEST_TEXT:
            raise BadRow(f"Its text is longer than the limit of {LONGEST_TEXT:,} characters.")
        if not is_storable(text):
            raise BadRow("Its text holds a NUL or a broken character; if many do, give --encoding.")
        return text


def _end_in_zeros(keys: list[str]) -> bool:
    """Excel keeps 15 digits. Shown in full, a rounded id has only zeros after them."""
    long = {key for key in keys if len(key) > 16 and key.isdecimal()}
    return not any(key[15:].strip("0") for key in long) and sum(key[14] != "0" for key in long) >= 3


def _own_metadata(rest: Cells) -> Cells:
    """The posts export nests what it knows. How a post was drawn does not hold in another project."""
    with suppress(KeyError, ValueError, TypeError):
        rest |= json.loads(rest["metadata"])
        del rest["metadata"]
    return {name.removeprefix("metadata."): cell for name, cell in rest.items() if name.split(".")[0] != "sample"}


def read_posts(
    path: Path, text_column: str = "", id_column: str = "", reading: Reading | None = None
) -> Iterator[PostRecord | Rejected]:
    """Every row of a file, in order: as a post with its other columns as metadata, or as the reason why not."""
    table = read_table(path, reading, [text_column, id_column])
    columns = PostColumns(table, text_column, [id_column] if id_column else [])
    columns.require_text()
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
