"""How an export is written. Each format turns a table into chunks of bytes, for a file or a download."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from annotation.gold.tables import Table
from tiebreak.database import batches
from tiebreak.errors import Refusal
from tiebreak.files import replacing
from tiebreak.progress import Progress
from tiebreak.spreadsheets import escape_cell

MEDIA_TYPES = {"jsonl": "application/jsonl", "csv": "text/csv", "tsv": "text/tab-separated-values"}


def encode(table: Table, extension: str, verbatim: bool = False) -> Iterator[bytes]:
    if extension == "jsonl":
        return (b"\n".join(map(orjson.dumps, rows)) + b"\n" for rows in batches(table))
    if extension in MEDIA_TYPES:
        return _delimited(table, "," if extension == "csv" else "\t", verbatim)
    raise Refusal(f"The file's extension gives the format. Use .{', .'.join(MEDIA_TYPES)}.")


def _delimited(table: Table, delimiter: str, verbatim: bool) -> Iterator[bytes]:
    def cell(value: Any) -> Any:
        if isinstance(value, list | dict):
            return orjson.dumps(value).decode()
        if isinstance(value, str) and not verbatim and (safe := escape_cell(value)) != value:
            table.escaped += 1
            return safe
        return value

    yield f"{delimiter.join(table.columns)}\r\n".encode()
    for rows in batches(table):
        text = io.StringIO()
        # With every text in quotes, a spreadsheet that splits at semicolons finds no new cell inside one.
        writer = csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([cell(value) for value in row.values()] for row in rows)
        yield text.getvalue().encode()


def write_export(table: Table, out: Path, progress: Progress, verbatim: bool = False) -> None:
    chunks = encode(table, out.suffix.lower().removeprefix("."), verbatim)
    progress.step("Writing rows")
    with replacing(out) as file:
        for chunk in chunks:
            file.write(chunk)
            progress.advance(table.written - progress.done)
