"""Label a file of posts with the project's active model."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from collection.files.rows import Reading
from modeling.runs.files import predict_file
from modeling.runs.starting import run_numbered
from tiebreak.commands import Reply, TiebreakCommand, positive
from tiebreak.progress import on_terminal
from tiebreak.projects.access import project_named

LISTED_FAULTS = 10


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", type=Path)
        parser.add_argument("--out", type=Path, required=True, help="its extension gives the format")
        parser.add_argument("--run", type=positive, metavar="ID", help="default: the active run")
        parser.add_argument("--text-column", default="", metavar="C")
        parser.add_argument("--id-column", default="", metavar="C")
        parser.add_argument("--no-header", action="store_true")
        parser.add_argument("--encoding", default="", help="default: worked out from the file")

    def run(self, **options: Any) -> Reply:
        run, out = run_numbered(project_named(options["slug"], even_archived=True), options["run"]), options["out"]
        reading = Reading(encoding=options["encoding"], language=run.project.language, no_header=options["no_header"])
        with on_terminal() as progress:
            rows, rejected = predict_file(
                run, options["file"], out, progress, options["text_column"], options["id_column"], reading
            )
        lines = [f"Wrote {rows:,} predictions of run {run.pk} to {out}."]
        if rejected:
            lines.append(f"Left out {len(rejected):,} rows that could not be read:")
            lines += [f"  line {row.line}: {row.reason}" for row in rejected[:LISTED_FAULTS]]
        data = {"file": str(out), "run": run.pk, "rows": rows, "rejected": [row._asdict() for row in rejected]}
        return Reply(data, "\n".join(lines))
