"""Write gold labels, single votes or the pool as JSON Lines, Parquet, Excel, CSV, TSV or OLID's files."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.gold.downloads import log_export
from annotation.gold.filters import Filters
from annotation.gold.formats import FORMATS, write_export
from annotation.gold.snapshots import snapshot_named
from annotation.gold.tables import WHAT, export_table
from annotation.queue.resolution import SETTLED_BY
from tiebreak.commands import Reply, TiebreakCommand
from tiebreak.progress import on_terminal
from tiebreak.projects.access import project_named


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--out", type=Path, required=True, help="its extension gives the format")
        parser.add_argument("--what", choices=WHAT, default="gold")
        parser.add_argument("--snapshot", metavar="ID", help="an id or hash; default: the project as it is now")
        parser.add_argument("--format", choices=FORMATS, default="", help="olid writes a folder, or a .zip")
        parser.add_argument("--verbatim", action="store_true", help="in CSV and TSV, do not escape formulas")
        filters = parser.add_argument_group("filters (each takes one value or several)")
        for name, text in {
            "split": "train, dev or test",
            "label": "a path, with all that lies below it",
            "settled-by": ", ".join(SETTLED_BY),
            "arm": "a sampling arm, such as random",
            "round": "a round's name",
            "source": "the name of an imported file or a live source",
        }.items():
            filters.add_argument(f"--{name}", action="extend", nargs="+", help=text)

    def run(self, **options: Any) -> Reply:
        project, out, what = project_named(options["slug"], even_archived=True), options["out"], options["what"]
        snapshot = snapshot_named(project, options["snapshot"]) if options["snapshot"] is not None else None
        filters, format = Filters.among(options), options["format"] or out.suffix.lower()[1:]
        table = export_table(project, what, snapshot, filters)
        with on_terminal() as progress:
            write_export(table, out, progress, options["verbatim"], format)
        log_export(project, what, format, snapshot, filters)
        report = {"file": str(out), **table.report()}
        return Reply(report, f"{out}: {report['summary']}" + " --verbatim does not." * bool(table.escaped))
