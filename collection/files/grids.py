"""From a grid of cells, as CSV files and spreadsheets hold it, to named columns."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise, zip_longest
from typing import Any

from collection.files.rows import Rejected, Row, Table, as_text, has_name
from collection.records import storable

GridRow = tuple[int, list[Any]]

HEAD_ROWS = 200
TITLE_ROWS = 20
SHORT_ROWS = "Some rows lack their last cells, which were read as empty."


def filled_width(cells: Sequence[Any]) -> int:
    return next((n for n in range(len(cells), 0, -1) if as_text(cells[n - 1])), 0)


def header_position(head: Sequence[list[Any]], names: Collection[str]) -> int:
    """The first row that names a wanted column, with only titles above it. Failing that, the first wide one."""
    filled = [sum(bool(as_text(cell)) for cell in cells) for cells in head]
    usual = Counter(filled).most_common(1)[0][0]
    wide = [n for n, count in enumerate(filled[:TITLE_ROWS]) if count > usual // 2]
    known = [sum(has_name([cell], names) for cell in cells) for cells in head[:TITLE_ROWS]]
    # A post may consist of the word "comment". Below rows as wide as itself, one such word makes no header.
    named = [n for n, count in enumerate(known) if count > (max(filled[:n], default=0) >= max(filled[n], 2))]
    return next(chain((n for n in named if n in wide), named, wide), 0)


def table_from_grid(
    name: str, format: str, grid: Iterable[GridRow | Rejected], names: Collection[str], no_header: bool
) -> Table:
    rows = (row for row in grid if isinstance(row, Rejected) or any(map(as_text, row[1])))
    head = list(islice(rows, HEAD_ROWS))
    good = [row for row in head if not isinstance(row, Rejected)]
    if not good:
        return Table(name, format, [], (row for row in head if isinstance(row, Rejected)))
    notes: list[str] = []
    if no_header:
        width = Counter(len(cells) for _, cells in good).most_common(1)[0][0]
        width = min(width, max(filled_width(cells) for _, cells in good))
        columns = [str(number + 1) for number in range(width)]
        return Table(name, format, columns, _named(chain(head, rows), columns, None, notes), notes)
    line, header = good[header_position([cells for _, cells in good], names)]
    if line > head[0][0]:
        notes.append(f"The header is on line {line}; what stands above it was left out.")
    body = [row for row in head if row[0] > line]
    # A delimiter at the end of the header is no column, unless there are values below it.
    width = min(len(header), max(filled_width(cells) for _, cells in good))
    columns = _distinct([storable(as_text(cell)) or str(number) for number, cell in enumerate(header[:width], 1)])
    return Table(name, format, columns, _named(chain(body, rows), columns, header, notes), notes)


def _distinct(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct


def _named(
    rows: Iterable[GridRow | Rejected], columns: list[str], header: list[Any] | None, notes: list[str]
) -> Iterator[Row | Rejected]:
    width = len(columns)

    def is_fragment(row: GridRow | Rejected) -> bool:
        """A short row that does not begin with an id: more likely the rest of a text than a row typed in haste."""
        return not isinstance(row, Rejected) and len(row[1]) < width and not _begins_with_id(row[1])

    for row, following in pairwise(chain(rows, [Rejected(0, "The end, which is never yielded.")])):
        if isinstance(row, Rejected):
            yield row
            continue
        line, cells = row
        if cells == header:
            yield Rejected(line, "It repeats the header.")
        elif len(cells) == width or (len(cells) > width and filled_width(cells) <= width):
            yield line, dict(zip(columns, cells, strict=False))
        elif len(cells) > width or is_fragment(row) or is_fragment(following):
            yield Rejected(line, f"Its number of cells is {len(cells)}, not {width}.")
        else:
            if SHORT_ROWS not in notes:
                notes.append(SHORT_ROWS)
            yield line, dict(zip_longest(columns, cells, fillvalue=""))


def _begins_with_id(cells: list[Any]) -> bool:
    return len(cells) > 1 and bool(re.fullmatch(r"[\w.:-]{0,30}\d[\w.:-]{0,30}", as_text(cells[0])))
