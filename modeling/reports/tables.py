"""Tables, and their forms as text, CSV and LaTeX."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tiebreak.spreadsheets import escape_cell

LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "–": "--", "\n": " "}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
)


@dataclass
class Table:
    """A cell is text, a count, a score, an interval as a list of two scores, or None where that is undefined."""

    slug: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    note: str = ""

    @classmethod
    def of(cls, slug: str, title: str, rows: Sequence[dict[str, Any]], note: str = "") -> Table:
        """From rows by heading. A column with nothing in it is left out."""
        columns = [name for name in (rows[0] if rows else ()) if any(row[name] is not None for row in rows)]
        return cls(slug, title, columns, [[row[name] for name in columns] for row in rows], note)

    def numeric(self) -> list[bool]:
        return [not any(isinstance(row[place], str) for row in self.rows) for place in range(len(self.columns))]

    def shown(self) -> list[list[tuple[str, bool]]]:
        """The headings, then the rows: each cell's text, and whether it lines up as a number."""
        return [list(zip(map(show, row), self.numeric(), strict=True)) for row in [self.columns, *self.rows]]

    def as_text(self) -> str:
        rows = self.shown()
        widths = [max(len(text) for text, _ in column) for column in zip(*rows, strict=True)]
        lines = (
            "  ".join(
                (str.rjust if number else str.ljust)(text, width)
                for (text, number), width in zip(row, widths, strict=True)
            )
            for row in rows
        )
        return "\n".join([self.title, *map(str.rstrip, lines)])

    def as_csv(self) -> str:
        """At full precision, with an interval in two columns."""
        wide = [any(isinstance(row[place], list) for row in self.rows) for place in range(len(self.columns))]
        headings = [
            [f"{name}, low", f"{name}, high"] if two else name for name, two in zip(self.columns, wide, strict=True)
        ]
        rows = (
            [part for cell, two in zip(row, wide, strict=True) for part in (cell or [None, None] if two else [cell])]
            for row in [headings, *self.rows]
        )
        return "".join(csv_lines(rows))

    def as_latex(self) -> str:
        heading, *rows = (" & ".join(text.translate(LATEX) for text, _ in row) + r" \\" for row in self.shown())
        alignment = "".join("r" if number else "l" for number in self.numeric())
        lines = [
            r"% Needs \usepackage{booktabs}",
            r"\begin{table}",
            r"\centering",
            rf"\begin{{tabular}}{{{alignment}}}",
        ]
        lines += [r"\toprule", heading, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
        return "\n".join([*lines, rf"\caption{{{self.title.translate(LATEX)}}}", r"\end{table}", ""])


def show(cell: Any) -> str:
    if cell is None:
        return "–"
    if isinstance(cell, list):
        return " to ".join(map(show, cell))
    return f"{cell:.3f}" if isinstance(cell, float) else f"{cell:,}" if isinstance(cell, int) else str(cell)


def csv_lines(rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    for row in rows:
        line = io.StringIO()
        cells = [escape_cell(cell) if isinstance(cell, str) else cell for cell in row]
        csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(cells)
        yield line.getvalue()
