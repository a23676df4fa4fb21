"""Write gold labels, single votes or the pool to a JSON Lines, CSV or TSV file."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.gold.formats import write_export
from annotation.gold.snapshots import snapshot_named
from annotation.gold.tables import COLUMNS, export_table
from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.jobs.lifecycle import sweep
from tiebreak.progress import on_terminal
from tiebreak.projects.access import project_named


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--out", type=Path, required=True, help="its extension gives the format")
        parser.add_argument("--what", choices=COLUMNS, default="gold")
        parser.add_argument("--snapshot", metavar="ID", help="an id or hash; default: the project as it is now")
        parser.add_argument("--verbatim", action="store_true", help="in CSV and TSV, do not escape formulas")

    def run(self, **options: Any) -> Reply:
        sweep()  # undoes an import whose command was killed
        project, out = project_named(options["slug"]), options["out"]
        snapshot = snapshot_named(project, options["snapshot"]) if options["snapshot"] is not None else None
        table = export_table(project, options["what"], snapshot)
        with on_terminal() as progress:
            write_export(table, out, progress, options["verbatim"])
        text = f"Wrote {table.written:,} rows to {out}."
        if table.taken_down:
            text += f" Left out {table.taken_down:,}, whose posts were taken down."
        if table.escaped:
            text += f" Put ' before {table.escaped:,} cells that a spreadsheet would run (--verbatim does not)."
        data = {"file": str(out), "rows": table.written, "taken_down": table.taken_down, "escaped": table.escaped}
        return Reply(data, text)
