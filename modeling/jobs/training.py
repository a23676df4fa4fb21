from typing import Any

from django.db import transaction
from django.utils.functional import lazy

from modeling.deep.runs.pieces import piece_arguments
from modeling.models import Run
from modeling.runs.predicting import activate_run
from modeling.runs.shelf import RunShelf
from modeling.runs.starting import repeat_run
from tiebreak.errors import Refusal
from tiebreak.jobs.kinds import FanOut, job_kind
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress
lazy from modeling.learning.experiment import Fold
lazy from modeling.runs import training
lazy from modeling.runs.training import experiment_of


def run_of(job: Job) -> Run:
    if run := job.project.runs.filter(pk=job.arguments["run"]).first():
        return run
    raise Refusal("The run was deleted.")


def discard_pieces(job: Job) -> None:
    for run in job.project.runs.filter(pk=job.arguments["run"]):
        RunShelf(run).discard_pieces()


@job_kind("train", "Train models", "training", undo=discard_pieces)
def train(job: Job, progress: Progress) -> dict[str, Any] | FanOut:
    run = run_of(job)
    if job.stage == 0:
        training.prepare_run(run, progress)
    if job.stage < 2 and not run.best:
        experiment = training.experiment_of(run)
        pending = experiment.pending()
        if job.stage == 1:  # some piece kept killing its worker: try its models one by one, to lose only the culprit
            pending = [(fold, [name]) for fold, names in pending for name in names]
        if pending:
            pieces = [
                {"run": run.pk, "fold": fold, "models": names} | piece_arguments(experiment, fold, names)
                for fold, names in pending
            ]
            return FanOut("train-piece", pieces, "Training")
    if not run.best:
        training.finish_run(run, progress)
    training.tidy_up(run)
    summary = f"The best model of run {run.pk} is {run.best}. Macro-F1: {run.headline or 'no posts to score'}."
    prelabels = activate_run(run, progress) if job.arguments["activate"] else None
    with transaction.atomic():  # all further seeds or none
        if not run.repetitions.exists():
            repeat_run(run, range(run.seed + 1, run.seed + 1 + job.arguments["more_seeds"]), job.started_by)
    return {"summary": summary, "url": lazy(run.get_absolute_url, str)(), "prelabels": prelabels}


@job_kind("train-piece", "Train models on one fold", "training")
def train_piece(job: Job, progress: Progress) -> dict[str, Any]:
    experiment_of(run_of(job)).train(Fold(*job.arguments["fold"]), job.arguments["models"], progress)
    return {}


@job_kind("activate", "Activate a model")
def activate(job: Job, progress: Progress) -> dict[str, Any]:
    run = run_of(job)
    count = activate_run(run, progress)
    outcome = f"Waiting posts with a pre-label: {count:,}." if count else "No waiting post has a pre-label yet."
    summary = f"Run {run.pk} is active, and will see to posts that are queued later. {outcome}"
    return {"summary": summary, "url": lazy(run.get_absolute_url, str)(), "run": run.pk, "prelabels": count}
