"""From a grid of cells, as CSV files and spreadsheets hold it, to named columns."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from collection.files.rows import Rejected, Row, Table, as_text, has_name

GridRow = tuple[int, list[Any]]

HEAD_ROWS = 200
TITLE_ROWS = 20


def filled_width(cells: Sequence[Any]) -> int:
    return next((n for n in range(len(cells), 0, -1) if as_text(cells[n - 1])), 0)


def header_position(head: Sequence[list[Any]], names: Collection[str]) -> int:
    """The first row that names a wanted column and is not a title; failing that, the first of several cells."""
    filled = [sum(bool(as_text(cell)) for cell in cells) for cells in head]
    usual = Counter(filled).most_common(1)[0][0]
    wide = [n for n, count in enumerate(filled[:TITLE_ROWS]) if count > usual // 2]
    named = [n for n, cells in enumerate(head[:TITLE_ROWS]) if has_name(cells, names)]
    return next(chain((n for n in named if n in wide), named, wide), 0)


def table_from_grid(
    name: str, format: str, grid: Iterable[GridRow | Rejected], names: Collection[str], no_header: bool
) -> Table:
    rows = (row for row in grid if isinstance(row, Rejected) or any(map(as_text, row[1])))
    head = list(islice(rows, HEAD_ROWS))
    good = [row for row in head if not isinstance(row, Rejected)]
    if not good:
        return Table(name, format, [], chain(head, rows))
    if no_header:
        width = Counter(len(cells) for _, cells in good).most_common(1)[0][0]
        width = min(width, max(filled_width(cells) for _, cells in good))
        columns = [str(number + 1) for number in range(width)]
        return Table(name, format, columns, _named(chain(head, rows), columns, None))
    line, header = good[header_position([cells for _, cells in good], names)]
    notes = [f"The header is on line {line}; what stands above it was left out."] if line > head[0][0] else []
    body = [row for row in head if row[0] > line]
    # A delimiter at the end of the header is no column, unless there are values below it.
    width = min(len(header), max(filled_width(cells) for _, cells in good))
    columns = _distinct([as_text(cell) or str(number) for number, cell in enumerate(header[:width], 1)])
    return Table(name, format, columns, _named(chain(body, rows), columns, header), notes)


def _distinct(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct


def _named(
    rows: Iterable[GridRow | Rejected], columns: list[str], header: list[Any] | None
) -> Iterator[Row | Rejected]:
    width = len(columns)
    for row in rows:
        if isinstance(row, Rejected):
            yield row
            continue
        line, cells = row
        if cells == header:
            yield Rejected(line, "It repeats the header.")
        elif len(cells) < width or (len(cells) > width and filled_width(cells) > width):
            yield Rejected(line, f"It has {len(cells)} cells, where the file has {width} columns.")
        else:
            yield line, dict(zip(columns, cells, strict=False))
