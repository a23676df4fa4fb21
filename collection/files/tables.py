"""Any supported file as a table. The contents decide the format, since extensions often lie."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from pathlib import Path

from collection.files import delimited, documents
from collection.files.binary import parquet_rows, read_workbook
from collection.files.columns import HEADER_NAMES
from collection.files.grids import table_from_grid
from collection.files.opening import encoding_of, open_bytes, open_text, read_lines
from collection.files.rows import DELIMITERS, Reading, Rejected, Row, Table, plain_name
from tiebreak.errors import Refusal

MAGIC = {b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel", b"PAR1": "parquet"}
JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')


def read_table(path: Path, reading: Reading | None = None, names: Iterable[str] = (), name: str = "") -> Table:
    """`names` are columns that the caller expects, which help to find the header. `name` is the file's own."""
    reading, name = reading or Reading(), name or path.name
    if path.exists() and not path.is_file():
        raise Refusal(f"{name} is not a file. Save what it holds to a file first.")
    asked = {plain_name(column) for column in names if column}
    wanted = HEADER_NAMES | {column for column in asked if not column.isdecimal()}
    with open_bytes(path) as file:
        format = reading.format or MAGIC.get(file.read(4), "")
    if format == "excel":
        return read_workbook(path, name, reading, wanted)
    if format == "parquet":
        return Table(name, format, [], parquet_rows(path), unit="row")
    encoding = reading.encoding or encoding_of(path)
    try:
        table = _read_text(path, name, reading, encoding, wanted, bool(asked - {"1", "text"}))
    except UnicodeError:
        raise _undecodable(encoding) from None
    table.rows = _decoded(table.rows, encoding)
    if not reading.encoding and not encoding.startswith("utf"):
        table.notes.append(f"The file is not UTF-8, and was read as {encoding}; --encoding chooses another.")
    return table


def _read_text(path: Path, name: str, reading: Reading, encoding: str, names: Collection[str], asked: bool) -> Table:
    with open_text(path, encoding) as file:
        head = file.read(documents.HEAD)
    suffix = Path(name.lower().removesuffix(".gz").removesuffix(".zst")).suffix
    format = reading.format
    if not format and (suffix in (".json", ".jsonl", ".ndjson") or JSON_START.match(head)):
        by_name = suffix in (".jsonl", ".ndjson") and not head.lstrip().startswith("[")
        format = "jsonl" if by_name or documents.is_json_lines(head) else "json"
    if format == "jsonl":
        return Table(name, format, [], documents.json_lines(path, encoding))
    if format == "json":
        return Table(name, format, [], documents.json_document(path, encoding, head, names), unit="record")

    lines = partial(read_lines, path, encoding)
    delimiter = DELIMITERS.get(reading.delimiter, "")
    if not delimiter and not reading.no_header:
        delimiter = delimited.delimiter_by_header(lines, names)
    if format == "lines" or (not format and suffix in (".txt", "") and not asked and delimiter in ("", ",", ";")):
        posts = ((number, {"text": line}) for number, line in enumerate(lines(), 1) if line.strip())
        if format or not delimiter or len(head.partition("\n")[0].split()) > head.partition("\n")[0].count(delimiter):
            return Table(name, "lines", ["text"], posts)
    delimiter = delimiter or delimited.delimiter_by_shape(lines)
    raw = reading.quoting == "none" if reading.quoting else delimited.is_raw(lines, delimiter)
    return table_from_grid(name, "csv", delimited.read_grid(lines, delimiter, raw), names, reading.no_header)


def _decoded(rows: Iterator[Row | Rejected], encoding: str) -> Iterator[Row | Rejected]:
    try:
        yield from rows
    except UnicodeError:
        raise _undecodable(encoding) from None


def _undecodable(encoding: str) -> Refusal:
    return Refusal(f"The file is cut short, or is not {encoding} throughout. Save it as UTF-8, or give --encoding.")
