"""Any supported file as a table. The contents decide the format, since extensions often lie."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from collection.files import delimited, documents
from collection.files.binary import parquet_rows, read_workbook
from collection.files.columns import HEADER_NAMES, is_own_export
from collection.files.grids import table_from_grid
from collection.files.opening import encoding_of, open_bytes, open_text, read_lines
from collection.files.rows import DELIMITERS, Reading, Rejected, Row, Table, plain_name
from tiebreak.errors import Refusal

MAGIC = {b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel", b"PAR1": "parquet"}
JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')


def read_table(path: Path, reading: Reading | None = None, names: Iterable[str] = (), name: str = "") -> Table:
    """`names` are columns that the caller expects, which help to find the header. `name` is the file's own."""
    reading, name = reading or Reading(), name or path.name
    if path.exists() and not path.is_file():
        raise Refusal(f"{name} is not a file. Save what it holds to a file first.")
    asked = {plain_name(column) for column in names if column}
    with open_bytes(path) as file:
        format = reading.format or MAGIC.get(file.read(4), "")
    if format == "excel":
        return read_workbook(path, name, reading, _header_names(asked))
    if format == "parquet":
        return Table(name, format, [], parquet_rows(path), unit="row")
    encoding = reading.encoding or encoding_of(path, reading.language)
    try:
        table = _read_text(path, name, reading, encoding, asked)
    except UnicodeError:
        raise _undecodable(encoding) from None
    table.rows = _decoded(table.rows, encoding)
    if not reading.encoding and not encoding.startswith("utf"):
        table.notes.append(f"The file is not UTF-8, and was read as {encoding}; --encoding chooses another.")
    return table


def _header_names(asked: set[str]) -> set[str]:
    return HEADER_NAMES | {column for column in asked if not column.isdecimal()}


def _read_text(path: Path, name: str, reading: Reading, encoding: str, asked: set[str]) -> Table:
    with open_text(path, encoding) as file:
        head = file.read(documents.HEAD)
    suffix = Path(name.lower().removesuffix(".gz").removesuffix(".zst")).suffix
    format = reading.format
    if not format and (suffix in (".json", ".jsonl", ".ndjson") or JSON_START.match(head)):
        by_name = suffix in (".jsonl", ".ndjson") and not head.lstrip().startswith("[")
        format = "jsonl" if by_name or documents.is_json_lines(head) else "json"
    if format == "jsonl":
        return Table(name, format, [], documents.json_lines(path, encoding, asked))
    if format == "json":
        return Table(name, format, [], documents.json_document(path, encoding, head, asked), unit="record")

    lines, names = partial(read_lines, path, encoding), _header_names(asked)
    delimiter = DELIMITERS.get(reading.delimiter, "")
    if not delimiter and not reading.no_header:
        delimiter = delimited.delimiter_by_header(lines, names)
    if not format and suffix in (".txt", "") and not reading.delimiter:
        has_header = delimiter == "\t" or (delimiter in (",", ";") and " " not in head[:1000].splitlines()[0])
        format = "" if has_header or any(column.isdecimal() for column in asked - {"1"}) else "lines"
    if format == "lines":
        posts = ((number, {"text": line}) for number, line in enumerate(lines(), 1) if line.strip())
        return Table(name, format, ["text"], posts)
    delimiter = delimiter or delimited.delimiter_by_shape(lines)
    if delimiter == delimited.NO_DELIMITER and suffix == ".tsv":
        delimiter = "\t"
    raw = reading.quoting == "none" if reading.quoting else delimited.is_raw(lines, delimiter)
    table = table_from_grid(name, "csv", delimited.read_grid(lines, delimiter, raw), names, reading.no_header)
    if delimited.has_converted_line_ends(head) and not is_own_export(table):
        lines = partial(read_lines, path, encoding, newline=None)
        table = table_from_grid(name, "csv", delimited.read_grid(lines, delimiter, raw), names, reading.no_header)
    return table


def _decoded(rows: Iterator[Row | Rejected], encoding: str) -> Iterator[Row | Rejected]:
    try:
        yield from rows
    except UnicodeError:
        raise _undecodable(encoding) from None


def _undecodable(encoding: str) -> Refusal:
    return Refusal(f"The file is cut short, or is not {encoding} throughout. Save it as UTF-8, or give --encoding.")
