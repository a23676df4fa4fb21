"""CSV and TSV, with CSV quoting or raw."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import islice

lazy from clevercsv import Detector

from collection.files.grids import HEAD_ROWS, TITLE_ROWS, GridRow
from collection.files.opening import LONGEST_LINE
from collection.files.rows import DELIMITERS, MOST_COLUMNS, Rejected, check_width, has_name
from collection.records import storable
from tiebreak.errors import Refusal

Lines = Callable[[], Iterator[str]]  # opens the file anew

NO_DELIMITER = "\x1f"  # a file of one column
ENOUGH_SIGNS = 200
LONGEST_ROW = LONGEST_LINE + 1_000_000  # a little more than one cell, whose stray quotation mark is the likelier cause
OVERLONG = f"A row is longer than the limit of {LONGEST_LINE:,} characters. Do its quotation marks pair up?"

csv.field_size_limit(LONGEST_LINE)


def delimiter_by_header(lines: Lines, names: Collection[str], expected: bool) -> str:
    """The delimiter at which a line near the top falls into cells, one of them a known name.

    So does the post "like, comment, share". One name counts only where a header is `expected`, or above rows as wide.
    """
    head = [line[:10_000] for line in islice(filter(str.strip, lines()), 2 * TITLE_ROWS)]
    grids = {mark: list(map(partial(_cells, mark), head)) for mark in DELIMITERS.values()}
    alone = False  # a known name on a line of its own heads the only column, unless a fuller header follows
    for number, line in enumerate(head[:TITLE_ROWS]):
        widths = {}
        for mark, grid in grids.items():
            cells, *below = grid[number:]
            fits = (expected and not number) or 2 * sum(len(row) >= len(cells) for row in below) > len(below)
            if len(cells) > 1 and sum(has_name([cell], names) for cell in cells) > (alone or not fits):
                widths[mark] = len(cells)
        if widths:
            return max(widths, key=widths.__getitem__)
        alone = alone or (number < 2 and has_name([line.strip().strip('"')], names))
    return NO_DELIMITER if alone else ""


def _cells(delimiter: str, line: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def most_lines_hold(lines: Lines, mark: str) -> bool:
    holding = [mark in line.strip() for line in islice(filter(str.strip, lines()), HEAD_ROWS)]
    return 2 * sum(holding) > len(holding)


def delimiter_by_shape(lines: Lines, last_column: int) -> str:
    """`last_column` is the highest that was asked for by number. If it is 1, commas may be part of the posts."""
    if most_lines_hold(lines, "\t"):
        return "\t"  # a raw TSV's stray quotes would mislead the detector
    head = storable("".join(line[:20_000] for line in islice(filter(str.strip, lines()), HEAD_ROWS))[:20_000])
    if mark := _detect(re.sub("[,;] ", " ", head)):  # a mark before a space is more likely punctuation
        return mark
    mark = _detect(head)
    return mark if mark and (last_column > 1 or (not last_column and most_lines_hold(lines, mark))) else NO_DELIMITER


def _detect(text: str) -> str:
    dialect = Detector().detect(text, delimiters=list(DELIMITERS.values()))
    return dialect.delimiter if dialect and dialect.delimiter and dialect.delimiter in text else ""


def is_raw(lines: Lines, delimiter: str) -> bool:
    """Whether quotation marks are part of the texts. Read the wrong way, rows would merge or lose their quotes."""
    if delimiter != "\t":
        return False
    signs, first = Counter[str](), dict[str, int]()
    for line, sign in _quoting_signs(lines()):
        signs[sign] += 1
        first.setdefault(sign, line)
        if signs["escaped"] + signs["broken"] >= ENOUGH_SIGNS:
            break
    escaped, broken = signs["escaped"], signs["broken"]
    if signs["plain"] + signs["bare"] <= 1:  # a writer that quotes without need does so in every row below the header
        escaped += signs["wrapped"] + signs["excel"]
    if not escaped:
        wrapped = signs["wrapped"] + (signs["excel"] if signs["comma"] else 0)
        return bool(broken or signs["bare"] or 0 < wrapped < signs["plain"])
    if escaped >= 10 * broken or broken + signs["bare"] >= 10 * escaped:
        return escaped < 10 * broken
    quoted = next(first[sign] for sign in ("escaped", "wrapped", "excel") if sign in first)
    raise Refusal(
        f"Line {quoted} uses CSV quoting, but line {first['broken']} has a quotation mark that breaks it. "
        "Give --quoting csv, or --quoting none if quotation marks belong to the texts."
    )


def _quoting_signs(lines: Iterator[str]) -> Iterator[tuple[int, str]]:
    """What each record of a TSV file, read with CSV quoting, says about that reading."""
    taken: list[str] = []

    def taking() -> Iterator[str]:
        size = 0
        for line in lines:
            if (size := len(line) + (size if taken else 0)) > LONGEST_ROW:
                raise Refusal(OVERLONG)
            taken.append(line)
            yield line

    reader = csv.reader(taking(), delimiter="\t", strict=True)
    while True:
        line = reader.line_num + 1
        taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield line, "broken"
            continue
        if '"' not in taken[0]:
            yield line, "plain"
            if "," in taken[0]:
                yield line, "comma"
        elif len(taken) > 1:
            yield line, "broken" if _are_rows(taken, len(cells)) else "escaped"
        elif not re.search(r'(^|\t)"', taken[0]):
            yield line, "bare"
        elif any('"' in cell or "\t" in cell for cell in cells) or (line == 1 and '"\t"' in taken[0]):
            yield line, "escaped"
        else:
            yield line, "excel" if "," in taken[0] else "wrapped"  # Excel quotes a comma even between tabs


def _are_rows(lines: list[str], width: int) -> bool:
    """Whether each line would be a whole row by itself, with a number for an id if the first has one."""
    rows = [line.split("\t") for line in lines if line.strip()]
    return all(len(row) >= width > 1 and row[0].isdecimal() >= rows[0][0].isdecimal() for row in rows)


def has_converted_line_ends(head: str) -> bool:
    """If every line ends in CRLF, or every line in CR, then the breaks inside texts were converted with the rest."""
    returns = head.rstrip("\r").count("\r")
    return returns > 0 and ("\n" not in head or returns == head.count("\n") == head.count("\r\n"))


def read_grid(lines: Lines, delimiter: str, raw: bool) -> Iterator[GridRow | Rejected]:
    size = 0  # of the row so far, which quoted line breaks may spread over any number of lines

    def measured() -> Iterator[str]:
        nonlocal size
        for text in lines():
            if (size := size + len(text)) > LONGEST_ROW:
                raise Refusal(OVERLONG)
            yield text

    reader = csv.reader(
        measured(),
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if raw else csv.QUOTE_MINIMAL,
        strict=True,
        skipinitialspace=delimiter != "\t",
    )
    while True:
        line, size = reader.line_num + 1, 0
        try:
            cells = next(reader)
            if size > MOST_COLUMNS:
                check_width(len(cells))
            yield line, cells
        except StopIteration:
            return
        except csv.Error:
            if reader.line_num > line:
                raise Refusal(
                    f"Line {line} opens a quotation mark that does not close properly, so rows would merge. "
                    "Mend it, or give --quoting none if quotation marks belong to the texts."
                ) from None
            yield Rejected(line, "Its quotation marks do not pair up; --quoting none reads them as text.")
