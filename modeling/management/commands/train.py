"""Train a recipe on a snapshot, and score it."""

from argparse import ArgumentParser
from typing import Any

from annotation.gold.snapshots import snapshot_named
from modeling.learning.catalogue import TARGETS, built_in
from modeling.reports.scores import describe_run, run_as_text
from modeling.runs.starting import plan_run, start_run
from tiebreak.commands import Reply, TiebreakCommand, positive
from tiebreak.projects.access import project_named


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument(
            "--recipe", default="strong", help=f"{', '.join(built_in())} or a YAML file; default: strong"
        )
        parser.add_argument("--snapshot", metavar="ID", help="an id or hash; default: freeze one now")
        parser.add_argument("--activate", action="store_true", help="use the model for predictions and pre-labels")
        parser.add_argument("--target", choices=TARGETS, default="", help="default: the recipe's, else the scheme's")
        parser.add_argument("--folds", type=int, metavar="K", help="cross-validate; 0 scores on the test split")
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--seeds", type=positive, default=1, metavar="N", help="repeat for N seeds in a row")
        parser.add_argument("--vectors", default="", metavar="NAME", help="registered word vectors, or none")
        parser.add_argument("--thesaurus", default="", metavar="NAME", help="a registered thesaurus, or none")

    def run(self, **options: Any) -> Reply:
        project = project_named(options["slug"])
        snapshot = snapshot_named(project, options["snapshot"]) if options["snapshot"] is not None else None
        choices = {name: options[name] for name in ("target", "folds", "seed", "vectors", "thesaurus")}
        planned = plan_run(project, options["recipe"], snapshot, trusted=True, **choices)
        run = start_run(planned, activate=options["activate"], seeds=options["seeds"], here=True)
        return Reply(describe_run(run), run_as_text(run))
