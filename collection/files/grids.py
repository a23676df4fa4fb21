"""From a grid of cells, as CSV files and spreadsheets hold it, to named columns."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, pairwise, zip_longest
from typing import Any

from collection.files.columns import NAMES
from collection.files.rows import Reading, Rejected, Row, Table, as_text, first_rows, has_name
from collection.records import storable

GridRow = tuple[int, list[Any]]

HEAD_ROWS = 200
TITLE_ROWS = 20
ID = re.compile(r"[\w.:-]{0,30}\d[\w.:-]{0,30}")
SHORT_ROWS = "Some rows lack their last cells, which were read as empty."


def filled_width(cells: Sequence[Any]) -> int:
    return next((n for n in range(len(cells), 0, -1) if as_text(cells[n - 1])), 0)


def header_position(head: Sequence[list[Any]], names: Collection[str]) -> int:
    """The row that names most wanted columns, with only titles above it. Failing that, the first wide one."""
    filled = [sum(bool(as_text(cell)) for cell in cells) for cells in head]
    usual = Counter(filled).most_common(1)[0][0]
    wide = [n for n, count in enumerate(filled[:TITLE_ROWS]) if count > usual // 2]
    known = [sum(has_name([cell], names) for cell in cells) for cells in head[:TITLE_ROWS]]
    # A post may consist of the word "comment". Below rows as wide as itself, one such word makes no header.
    named = [n for n, count in enumerate(known) if count > (max(filled[:n], default=0) >= max(filled[n], 2))]
    named.sort(key=lambda n: (n not in wide, -known[n]))
    return next(chain(named, wide), 0)


def table_from_grid(
    name: str,
    format: str,
    grid: Iterable[GridRow | Rejected],
    names: Collection[str],
    reading: Reading,
    last_column: int,
) -> Table:
    """`last_column` is the highest that was asked for by number. Without a header, few rows need reach it."""
    rows = (row for row in grid if isinstance(row, Rejected) or any(map(as_text, row[1])))
    head = first_rows(rows, HEAD_ROWS)
    good = [row for row in head if not isinstance(row, Rejected)]
    if not good:
        return Table(name, format, [], (row for row in head if isinstance(row, Rejected)))
    notes: list[str] = []
    if reading.no_header:
        width = Counter(len(cells) for _, cells in good).most_common(1)[0][0]
        width = min(width, max(filled_width(cells) for _, cells in good))
        width = max(width, min(last_column, max(len(cells) for _, cells in good)))
        columns = [str(number + 1) for number in range(width)]
        return Table(name, format, columns, _named(chain(head, rows), columns, None, notes, reading.ragged), notes)
    line, header = good[header_position([cells for _, cells in good], names)]
    if line > head[0][0]:
        notes.append(f"The header is on line {line}; what stands above it was left out.")
    body = [row for row in head if row[0] > line]
    # A delimiter at the end of the header is no column, unless there are values below it.
    width = min(len(header), max(filled_width(cells) for _, cells in good))
    columns = _distinct([storable(as_text(cell)) or str(number) for number, cell in enumerate(header[:width], 1)])
    return Table(name, format, columns, _named(chain(body, rows), columns, header, notes, reading.ragged), notes)


def _distinct(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct


def _named(
    rows: Iterable[GridRow | Rejected], columns: list[str], header: list[Any] | None, notes: list[str], ragged: bool
) -> Iterator[Row | Rejected]:
    width, text_first = len(columns), has_name(columns[:1], NAMES["text"])

    def is_fragment(row: GridRow | Rejected) -> bool:
        """A short row that does not begin as rows do: more likely part of a text than a row typed in haste."""
        if ragged or isinstance(row, Rejected) or len(row[1]) >= width:
            return False
        return len(row[1]) == 1 or not (text_first or ID.fullmatch(as_text(row[1][0])))

    for row, following in pairwise(chain(rows, [Rejected(0, "The end, which is never yielded.")])):
        if isinstance(row, Rejected):
            yield row
            continue
        line, cells = row
        if header and cells[1:] == header[1:] and str(cells[0]).lstrip("\ufeff") == header[0]:  # files joined by cat
            yield Rejected(line, "It repeats the header.")
        elif len(cells) == width or (len(cells) > width and filled_width(cells) <= width):
            yield line, dict(zip(columns, cells, strict=False))
        elif len(cells) > width or is_fragment(row) or is_fragment(following):
            cause = "the delimiter" if len(cells) > width else "a line break"
            advice = f"A text that holds {cause} needs quotation marks around it."
            yield Rejected(line, f"Its number of cells is {len(cells)}, not {width}. {advice}")
        else:
            if SHORT_ROWS not in notes:
                notes.append(SHORT_ROWS)
            yield line, dict(zip_longest(columns, cells, fillvalue=""))
