"""Save a run's fine-tuned model with its model card, as a zip file that plain transformers loads once unpacked."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from modeling.runs.starting import run_numbered
from tiebreak.commands import Reply, TiebreakCommand, positive
from tiebreak.files import replacing
from tiebreak.projects.access import project_named
lazy from modeling.deep.runs.download import write_models


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--out", type=Path, required=True, metavar="FILE.zip")
        parser.add_argument("--run", type=positive, metavar="ID", help="default: the active run")

    def run(self, **options: Any) -> Reply:
        run, out = run_numbered(project_named(options["slug"], even_archived=True), options["run"]), options["out"]
        with replacing(out) as file:
            folders = write_models(run, file)
        return Reply({"file": str(out), "run": run.pk, "folders": folders}, f"Wrote {', '.join(folders)} to {out}.")
