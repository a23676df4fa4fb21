"""What a worker does for a run. Importing this loads scikit-learn."""

import platform
from functools import lru_cache
from importlib.metadata import version
from typing import Any

import numpy as np
import orjson
import yaml

from annotation.gold.snapshots import freeze_snapshot, frozen_records, gold_records
from modeling.deep.experiment import DeepExperiment
from modeling.deep.runs.download import fine_tuned
from modeling.learning.assembly import assemble
from modeling.learning.design import Design, tasks_for
from modeling.learning.recipe import Recipe
from modeling.learning.report import Predictions
from modeling.learning.storage import dump_arrays, dump_model
from modeling.models import Run
from modeling.runs.context import context_of, lexicon_terms
from modeling.runs.resources import require_file
from modeling.runs.shelf import INPUTS, MODEL, PREDICTIONS, RunShelf
from tiebreak.progress import Progress

LIBRARIES = (
    *("tiebreak", "numpy", "scipy", "scikit-learn", "imbalanced-learn", "skops"),
    *("ftfy", "regex", "pystemmer", "symspellpy", "textblob", "vadersentiment"),
)


def prepare_run(run: Run, progress: Progress) -> None:
    """Freeze all that the run depends on, and refuse now what would fail later."""
    for resource in filter(None, (run.vectors, run.thesaurus)):
        require_file(resource)
    run.snapshot = run.snapshot or freeze_snapshot(run.project, progress)
    run.versions = {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
    run.save(update_fields=["snapshot", "versions"])
    progress.step("Reading the snapshot")
    lexicons = RunShelf(run.repeats).inputs()["lexicons"] if run.repeats else lexicon_terms(run.project)
    posts = [record["post"] for record in gold_records(run.snapshot)]
    RunShelf(run)[INPUTS] = orjson.dumps({"posts": posts, "lexicons": lexicons})
    experiment = experiment_of(run)
    experiment.design.require_learnable()
    run.versions |= experiment.check_encoders(progress)
    run.save(update_fields=["versions"])
    for caveat in experiment.recipe.caveats(experiment.texts.context):
        progress.log(caveat)


def experiment_of(run: Run) -> DeepExperiment:
    return _experiment(run, run.created_at)


@lru_cache(maxsize=1)  # a worker tokenises and counts once for all the pieces that it gets
def _experiment(run: Run, _created: Any) -> DeepExperiment:
    assert run.snapshot
    shelf = RunShelf(run)
    posts = set(shelf.inputs()["posts"])  # so that a takedown in mid-run moves no row
    records = (record for record in frozen_records(run.snapshot) if record["gold"] and record["post"] in posts)
    design = Design(records, tasks_for(run.snapshot.scheme, run.target), run.folds, run.seed)
    context = context_of(run)
    return DeepExperiment(design, Recipe(yaml.safe_load(run.recipe), context.language, run.seed), context, shelf)


def finish_run(run: Run, progress: Progress) -> None:
    experiment = experiment_of(run)
    outcome = assemble(experiment, progress)
    progress.step("Storing the model")
    RunShelf(run)[MODEL] = dump_model(outcome.predictor)
    paper, report = experiment.recipe.outline.paper, outcome.report
    report |= {"paper": paper, "replication": bool(paper) and not report["caveats"] and not report["failures"]}
    report["fine_tuned"] = any(fine_tuned(outcome.predictor))
    record_results(run, experiment.design, outcome.predictions, report)


def record_results(run: Run, design: Design, predictions: Predictions, report: dict[str, Any]) -> None:
    rows = design.scored
    arrays = {"ids": np.array(design.ids)[rows], "groups": design.groups[rows]}
    for level, gold in enumerate(design.gold):
        arrays[f"gold_{level}"] = gold[rows]
        for model, answers in enumerate(predictions.values()):
            probabilities, arrays[f"classes_{model}_{level}"] = answers[level]
            if probabilities is not None:
                arrays[f"probabilities_{model}_{level}"] = probabilities
    RunShelf(run)[PREDICTIONS] = dump_arrays(arrays)
    best = next(model for model in report["models"] if model["name"] == report["best"])
    run.report, run.best = report, report["best"]
    run.scores = [[level["name"], level["macro_f1"]] for level in best["levels"]]
    run.save(update_fields=["report", "best", "scores"])


def tidy_up(run: Run) -> None:
    RunShelf(run).discard_pieces()
    _experiment.cache_clear()
