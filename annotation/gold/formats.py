"""How an export is written. Each format turns a table into chunks of bytes, for a file or a download."""

import csv
import io
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import orjson

from annotation.gold.binary import write_parquet, write_workbook
from annotation.gold.olid import write_olid
from annotation.gold.packing import building, zip_folder
from annotation.gold.records import json_lines
from annotation.gold.tables import Table
from tiebreak.errors import Refusal
from tiebreak.files import replacing
from tiebreak.progress import Progress
from tiebreak.spreadsheets import escape_cell


class Format(NamedTuple):
    title: str
    media_type: str
    extension: str


FORMATS = {
    "jsonl": Format("JSON Lines", "application/jsonl; charset=utf-8", "jsonl"),
    "parquet": Format("Parquet", "application/vnd.apache.parquet", "parquet"),
    "xlsx": Format("Excel", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "xlsx"),
    "csv": Format("CSV", "text/csv; charset=utf-8", "csv"),
    "tsv": Format("TSV", "text/tab-separated-values; charset=utf-8", "tsv"),
    "olid": Format("OLID's layout", "application/zip", "zip"),
}


def encode(table: Table, format: str, verbatim: bool = False) -> Iterator[bytes]:
    """A format that cannot be streamed goes to a temporary file at once, so it is refused before a download starts."""
    if format == "jsonl":
        return map(json_lines, table.batches())
    if format in ("csv", "tsv"):
        return _delimited(table, "," if format == "csv" else "\t", verbatim)
    writers = {"parquet": write_parquet, "xlsx": write_workbook, "olid": partial(_olid_zip, verbatim=verbatim)}
    if format not in writers:
        raise Refusal("The file's extension gives the format. Use .jsonl, .parquet, .xlsx, .csv or .tsv.")
    file = tempfile.TemporaryFile()  # noqa: SIM115  (`_read_out` closes it)
    try:
        writers[format](table, file)  # type: ignore[operator]
    except BaseException:
        file.close()
        raise
    return _read_out(file)


def _read_out(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(partial(file.read, 1 << 20), b"")


def _olid_zip(table: Table, file: IO[bytes], verbatim: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_olid(table, Path(folder), verbatim)
        zip_folder(Path(folder), file)


def _delimited(table: Table, delimiter: str, verbatim: bool) -> Iterator[bytes]:
    def cell(value: Any) -> Any:
        if isinstance(value, list | dict):
            return orjson.dumps(value).decode()
        if isinstance(value, str) and not verbatim and (safe := escape_cell(value)) != value:
            table.escaped += 1
            return safe
        return value

    yield f"{delimiter.join(table.columns)}\r\n".encode()
    for rows in table.batches():
        text = io.StringIO()
        # With every text in quotes, a spreadsheet that splits at semicolons finds no new cell inside one.
        writer = csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([cell(row[column]) for column in table.columns] for row in rows)
        yield text.getvalue().encode()


def write_export(table: Table, out: Path, progress: Progress, verbatim: bool = False, format: str = "") -> None:
    """The extension gives the format, unless one is named. OLID's layout is a folder, or a zip."""
    table.progress = progress
    progress.step("Writing rows")
    if format == "olid":
        with building(out) as folder:
            write_olid(table, folder, verbatim)
    else:
        with replacing(out) as file:
            file.writelines(encode(table, format or out.suffix.lower().removeprefix("."), verbatim))
