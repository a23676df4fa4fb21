"""Parquet and Excel, a batch at a time."""

import tempfile
from importlib.util import find_spec
from itertools import chain
from typing import IO, Any

import orjson
lazy import pyarrow as pa
lazy from pyarrow.parquet import ParquetWriter
lazy from xlsxwriter import Workbook
lazy from xlsxwriter.exceptions import FileCreateError

from annotation.gold.tables import Table
from tiebreak.database import batches
from tiebreak.errors import Refusal, needs_extra

ROW_GROUP = 10_000
MOST_SHEET_ROWS = 1_048_575  # below the header
LONGEST_CELL = 32_767  # in UTF-16 units
TOO_LONG = "with more than an Excel cell holds"


def has_parquet() -> bool:
    return find_spec("pyarrow") is not None


def write_parquet(table: Table, file: IO[bytes]) -> None:
    if not has_parquet():
        raise Refusal(needs_extra("Writing Parquet", "parquet"))

    def arrow(kind: Any) -> Any:
        if isinstance(kind, list):
            return pa.list_(arrow(kind[0]))
        if isinstance(kind, dict):
            return pa.struct({name: arrow(inner) for name, inner in kind.items()})
        return {int: pa.int64(), float: pa.float64(), bool: pa.bool_()}.get(kind, pa.string())

    groups = batches(table, ROW_GROUP)
    first = next(groups, [])
    if table.types or not first:
        schema = pa.schema({column: arrow(table.types.get(column)) for column in table.columns})
    else:
        schema = pa.RecordBatch.from_pylist(first).schema
    free = [column for column, kind in table.types.items() if kind is object]
    with ParquetWriter(file, schema) as writer:
        for rows in chain([first], groups):
            for column in free:
                rows = [row | {column: row[column] and orjson.dumps(row[column]).decode()} for row in rows]
            writer.write_table(pa.Table.from_pylist(rows, schema))


def write_workbook(table: Table, file: IO[bytes]) -> None:
    """Text is typed and formatted as text, so Excel neither runs it nor turns it into a number or a date."""
    with tempfile.TemporaryDirectory() as scratch:
        book = Workbook(file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet, as_text = book.add_worksheet("data"), book.add_format({"num_format": "@", "quote_prefix": True})
        sheet.freeze_panes(1, 0)
        for place, column in enumerate(table.columns):
            sheet.set_column(place, place, {"id": 22, "text": 80}.get(column, 14))
        sheet.write_row(0, 0, table.columns, book.add_format({"bold": True}))
        line = 0
        for row in table:
            values = (row[column] for column in table.columns)
            cells = [orjson.dumps(value).decode() if isinstance(value, list | dict) else value for value in values]
            if any(isinstance(cell, str) and _overflows(cell) for cell in cells):
                table.written -= 1
                table.left_out[TOO_LONG] += 1
                continue
            if (line := line + 1) > MOST_SHEET_ROWS:
                raise Refusal(f"An Excel sheet holds {MOST_SHEET_ROWS:,} rows. Filter the export, or use CSV.")
            for place, cell in enumerate(cells):
                if isinstance(cell, str):
                    sheet.write_string(line, place, cell, as_text)
                elif cell is not None:
                    sheet.write(line, place, cell)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError inside, such as a full disk


def _overflows(text: str) -> bool:
    return 2 * len(text) > LONGEST_CELL and len(text.encode("utf-16-le")) > 2 * LONGEST_CELL
