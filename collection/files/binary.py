"""Spreadsheets and Parquet."""

import re
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Collection, Iterator
from functools import lru_cache, reduce
from pathlib import Path

lazy from python_calamine import CalamineError, CalamineWorkbook

from collection.files.grids import TITLE_ROWS, table_from_grid
from collection.files.opening import HIGHEST_RATIO, check_unpacked
from collection.files.rows import Reading, Row, Table, has_name
from tiebreak.errors import Refusal, needs_extra

LARGEST_WORKBOOK = 10**9  # unpacked; a sheet is held in memory, and has at most 1,048,576 rows
MOST_CELLS = 50_000_000
LEAST_MEMORY, MOST_MEMORY = 200_000_000, 4 * 10**9  # that opening a workbook may take
PARQUET_BATCH = 32  # few, since each row may repeat one huge value


def read_workbook(path: Path, name: str, reading: Reading, names: Collection[str], last_column: int) -> Table:
    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        if not _fits_in_memory(path, path.stat().st_size, path.stat().st_mtime_ns, reading.sheet):
            raise Refusal("The workbook unpacks to far more than its size, past the limit on memory. Save it as CSV.")
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if reading.sheet and reading.sheet not in book.sheet_names:
            raise Refusal(f"There is no sheet “{reading.sheet}”. There are: {', '.join(book.sheet_names)}.")
        sheets = [
            book.get_sheet_by_name(title, load_merged_cells=False)
            for title in book.sheet_names
            if reading.sheet in ("", title)
        ]
    except CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError:
        raise Refusal("The file is not a readable workbook. If it is a zip archive, unpack it first.") from None
    filled = [sheet for sheet in sheets if sheet.height]
    chosen = [sheet for sheet in filled if any(has_name(row, names) for row in sheet.to_python(nrows=TITLE_ROWS))]
    chosen = chosen or filled
    if len(chosen) > 1:
        raise Refusal(f"The workbook has several sheets: {', '.join(s.name for s in chosen)}. Choose with --sheet.")
    # calamine leaves out empty columns on the left, but people count from column A.
    rows = ([""] * (sheet.start or (0, 0))[1] + row for sheet in chosen for row in sheet.iter_rows())
    table = table_from_grid(name, "excel", enumerate(rows, 1), names, reading, last_column)
    table.unit = "row"
    if len(filled) > 1:
        table.notes.append(f"Only the sheet “{chosen[0].name}” was read; --sheet chooses another.")
    return table


@lru_cache(16)  # a preview reads a file several times
def _fits_in_memory(path: Path, size: int, _changed: int, sheet: str) -> bool:
    if sys.platform != "linux":
        return True
    cap = min(LEAST_MEMORY + size * HIGHEST_RATIO, MOST_MEMORY)
    trial = [sys.executable, "-P", str(Path(__file__).with_name("workbook_trial.py")), str(path), str(cap)]
    return subprocess.run([*trial, *filter(None, [sheet])], capture_output=True, check=False).returncode >= 0


def _check_size(path: Path) -> None:
    """A sheet is held as a full rectangle, so one stray cell far away would take all memory."""
    with zipfile.ZipFile(path) as archive:
        if (unpacked := sum(member.file_size for member in archive.infolist())) > LARGEST_WORKBOOK:
            raise Refusal("The workbook unpacks to more than the limit of 1 GB. Save it as CSV.")
        check_unpacked(unpacked, path.stat().st_size)
        for name in archive.namelist():
            with archive.open(name) as part:
                corner = re.search(r'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', part.read(4096).decode("latin-1"))
            if (
                corner
                and reduce(lambda n, letter: 26 * n + ord(letter) - 64, corner[1], 0) * int(corner[2]) > MOST_CELLS
            ):
                raise Refusal(
                    f"A sheet reaches cell {corner[1]}{corner[2]}, past the limit of {MOST_CELLS:,} cells. "
                    "Delete its empty rows and columns, or save it as CSV."
                )


def parquet_rows(path: Path) -> Iterator[Row]:
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise Refusal(needs_extra("Reading Parquet", "parquet")) from None
    try:
        with ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            size, unpacked, row = path.stat().st_size, 0, 1
            check_unpacked(sum(file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups)), size)
            for batch in file.iter_batches(batch_size=PARQUET_BATCH, use_threads=False):
                check_unpacked(unpacked := unpacked + batch.nbytes, size)
                yield from enumerate(batch.to_pylist(), row)
                row += len(batch)
    except pyarrow.ArrowException, OSError:
        raise Refusal("The Parquet file is cut short or damaged.") from None
