"""Any supported file as a table. The contents decide the format, since extensions often lie."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

from collection.files import delimited, documents
from collection.files.binary import parquet_rows, read_workbook
from collection.files.columns import HEADER_NAMES, is_own_export
from collection.files.grids import table_from_grid
from collection.files.opening import encoding_of, open_bytes, open_text, read_lines
from collection.files.rows import DELIMITERS, Reading, Rejected, Row, Table, has_name, plain_name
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
        return read_workbook(path, name, reading, _header_names(asked), _last_column(asked))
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


def _last_column(asked: set[str]) -> int:
    return max((int(column) for column in asked if column.isdecimal()), default=0)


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
    maybe_lines = not format and not reading.delimiter and suffix in (".txt", "")
    delimiter, last = DELIMITERS.get(reading.delimiter, ""), _last_column(asked)
    if not delimiter and not reading.no_header and format != "lines":
        delimiter = delimited.delimiter_by_header(lines, names, expected=not maybe_lines)
    if maybe_lines and delimiter in ("", delimited.NO_DELIMITER) and last <= 1:
        format = "" if delimited.most_lines_hold(lines, "\t") else "lines"
    if format == "lines":
        return _one_post_a_line(name, lines(), names if delimiter == delimited.NO_DELIMITER else ())
    delimiter = delimiter or delimited.delimiter_by_shape(lines, last if reading.no_header or last > 1 else 0)
    if delimiter == delimited.NO_DELIMITER and suffix == ".tsv":
        delimiter = "\t"
    raw = reading.quoting == "none" if reading.quoting else delimited.is_raw(lines, delimiter)

    def read(lines: delimited.Lines) -> Table:
        return table_from_grid(name, "csv", delimited.read_grid(lines, delimiter, raw), names, reading, last)

    table = read(lines)
    if delimited.has_converted_line_ends(head) and not is_own_export(table):
        return read(partial(read_lines, path, encoding, newline=None))
    return table


def _one_post_a_line(name: str, lines: Iterator[str], names: Collection[str]) -> Table:
    """The first line is a header if it is one of `names`."""
    posts = ((number, {"text": line}) for number, line in enumerate(lines, 1) if line.strip())
    first = list(islice(posts, 1))
    if first and has_name(first[0][1].values(), names):
        return Table(name, "lines", ["text"], posts, ["The first line was taken for a header; --no-header keeps it."])
    return Table(name, "lines", ["text"], chain(first, posts))


def _decoded(rows: Iterator[Row | Rejected], encoding: str) -> Iterator[Row | Rejected]:
    try:
        yield from rows
    except UnicodeError:
        raise _undecodable(encoding) from None


def _undecodable(encoding: str) -> Refusal:
    return Refusal(f"The file is cut short, or is not {encoding} throughout. Save it as UTF-8, or give --encoding.")
