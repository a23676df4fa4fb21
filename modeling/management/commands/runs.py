"""List, read, activate, repeat and compare runs; run HateCheck; score outside predictions."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.gold.snapshots import freeze_snapshot, snapshot_named
from collection.files.rows import Reading
from modeling.learning.catalogue import TARGETS
from modeling.models import Run
from modeling.reports.items import compare_runs, describe_comparison
from modeling.reports.scores import describe_run, hatecheck, list_runs, run_as_text
from modeling.reports.tables import Table
from modeling.runs.files import run_hatecheck
from modeling.runs.outside import score_outside
from modeling.runs.starting import MOST_SEEDS, next_seeds, repeat_run, run_numbered
from tiebreak.commands import Reply, TiebreakCommand, positive
from tiebreak.jobs.running import run_here
from tiebreak.projects.access import project_named
from tiebreak.projects.models import Project


class Command(TiebreakCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = self.add_actions(
            parser,
            list="List the project's runs.",
            score="Score a file of outside predictions on the test split.",
            show="Print a run's scores.",
            activate="Use a run's model for predictions and pre-labels.",
            repeat="Run it again with the same seed, or with further seeds.",
            compare="Test one run's best model against another's.",
            hatecheck="Try a run's model on HateCheck's cases.",
        )
        _, score, *on_a_run = actions
        for action in actions:
            action.add_argument("slug")
        for action in on_a_run:
            action.add_argument("run", type=positive)
        *_, repeat, compare, check = on_a_run
        repeat.add_argument("--more-seeds", type=int, choices=range(1, MOST_SEEDS), metavar="N")
        compare.add_argument("other", type=positive)
        for action in (score, check):
            action.add_argument("file", type=Path)
        score.add_argument("--snapshot", metavar="ID", help="an id or hash; default: freeze one now")
        score.add_argument("--target", choices=TARGETS, default="")
        score.add_argument("--id-column", default="", metavar="C")
        score.add_argument("--label-column", action="append", default=[], metavar="C", help="several give the levels")
        score.add_argument("--no-header", action="store_true")

    def run(self, **options: Any) -> Reply:
        project, action = (
            project_named(options["slug"], even_archived=options["action"] in ("list", "show", "compare")),
            options["action"],
        )
        if action == "list":
            runs = list_runs(project)
            rows = [run | {"active": "yes" * run["active"], "macro_f1": None} | _scores(run) for run in runs]
            return Reply({"runs": runs}, Table.of("runs", "Runs", rows).as_text() if runs else "There are no runs yet.")
        run = _score(project, options) if action == "score" else run_numbered(project, options["run"])
        if action == "activate":
            result = run_here("activate", project, {"run": run.pk})
            return Reply(result, result["summary"])
        if action == "compare":
            table = compare_runs(run, run_numbered(project, options["other"]))
            return Reply(describe_comparison(table), table.as_text())
        if action == "hatecheck":
            result = run_hatecheck(run, options["file"])
            return Reply(result, "\n\n".join(table.as_text() for table in hatecheck(run) if table.rows))
        if action == "repeat":
            seeds = next_seeds(run, options["more_seeds"]) if options["more_seeds"] else [run.seed]
            run = repeat_run(run, seeds, here=True)[-1]
        return Reply(describe_run(run), run_as_text(run))


def _scores(run: dict[str, Any]) -> dict[str, str]:
    return {
        "macro-F1": ", ".join(f"{name} {score:.3f}" for name, score in run["macro_f1"].items() if score is not None)
    }


def _score(project: Project, options: dict[str, Any]) -> Run:
    snapshot = freeze_snapshot(project) if options["snapshot"] is None else snapshot_named(project, options["snapshot"])
    return score_outside(
        snapshot,
        options["file"],
        id_column=options["id_column"],
        label_columns=options["label_column"],
        reading=Reading(no_header=options["no_header"]),
        target=options["target"],
    )
