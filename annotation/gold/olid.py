"""The files of OLID and OffensEval, for scripts that were written for them."""

import re
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from annotation.gold.tables import Table
from tiebreak.errors import Refusal
from tiebreak.spreadsheets import escape_cell

# Quotes only where they are needed, as in OLID, and where a spreadsheet could find a formula after another delimiter.
_NEEDS_QUOTES = {
    "\t": re.compile(r'["\t\r\n]|[,;]\s*[=+\-@]'),
    ",": re.compile(r'[",\t\r\n]|;\s*[=+\-@]'),
}


def write_olid(table: Table, folder: Path, verbatim: bool) -> None:
    if "distribution" not in table.columns:
        raise Refusal("OLID's layout holds gold labels only. Choose another format for votes or posts.")
    levels = {column[-1]: column for column in table.columns if re.fullmatch("level_[a-f]", column)}
    labelled = ["id", "tweet", *(f"subtask_{level}" for level in levels)]
    headers = {"olid-training-v1.0.tsv": labelled, "olid-dev.tsv": labelled}
    for level in levels:
        headers |= {f"testset-level{level}.tsv": labelled[:2], f"labels-level{level}.csv": []}

    with ExitStack() as stack:
        files: dict[str, IO[str]] = {
            name: stack.enter_context((folder / name).open("w", encoding="utf-8", newline="")) for name in headers
        }

        def write(name: str, *cells: str) -> None:
            safe = cells if verbatim else [escape_cell(cell) for cell in cells]
            table.escaped += sum(map(str.__ne__, cells, safe, strict=True))
            mark = "," if name.endswith(".csv") else "\t"
            quoted = (
                '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES[mark].search(cell) else cell for cell in safe
            )
            files[name].write(mark.join(quoted) + "\n")

        for name, header in headers.items():
            if header:
                write(name, *header)
        for row in table:
            if row["split"] != "test":
                name = "olid-dev.tsv" if row["split"] == "dev" else "olid-training-v1.0.tsv"
                write(name, row["id"], row["text"], *(row[column] or "NULL" for column in levels.values()))
                continue
            for level, column in levels.items():
                if row[column]:
                    write(f"testset-level{level}.tsv", row["id"], row["text"])
                    write(f"labels-level{level}.csv", row["id"], row[column])
