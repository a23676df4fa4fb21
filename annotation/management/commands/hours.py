"""Write the hours that each person worked on each day to a file, such as CSV or Excel."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.gold.formats import write_export
from annotation.quality.hours import hours_table
from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.progress import on_terminal
from tiebreak.projects.access import project_named


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--out", type=Path, required=True, help="its extension gives the format")

    def run(self, **options: Any) -> Reply:
        table, out = hours_table(project_named(options["slug"], even_archived=True), named=True), options["out"]
        with on_terminal() as progress:
            write_export(table, out, progress)
        return Reply({"file": str(out), "rows": table.written}, f"Wrote {table.written:,} rows to {out}.")
