"""A deep piece keeps its loss curves in its job's result, from where the run's page reads them."""

import time
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from django.db import DatabaseError

from modeling.deep.session import History
from modeling.models import Run
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress
lazy from modeling.deep.experiment import DeepExperiment
lazy from modeling.learning.design import FINAL
lazy from modeling.learning.experiment import WHOLE, Fold

KIND = "deep-piece"
PUBLISHED_EVERY_S = 2


def piece_arguments(experiment: DeepExperiment, fold: Fold, names: list[str]) -> dict[str, Any]:
    """What sends a piece to the deep queue, and describes it on the page. Nothing for a classical one."""
    if not experiment.is_deep(names):
        return {}
    shared = experiment.covers_all_levels(fold, names[0])
    words = [names[0], "all levels" if shared else f"level {experiment.design.tasks[fold.task].name}"]
    words += [f"fold {fold.outer + 1}"] * (fold.outer != FINAL) + [f"inner fold {fold.inner + 1}"] * (
        fold.inner != WHOLE
    )
    final = (fold.outer, fold.inner) == (FINAL, WHOLE)
    return {"kind": KIND, "title": ", ".join(words), "posts": len(experiment.rows(fold)[0]), "final": final}


def train_watched(job: Job, experiment: DeepExperiment, progress: Progress) -> dict[str, Any]:
    latest, published_at = job.result and History(**job.result), 0.0

    def publish(history: History) -> None:
        nonlocal latest, published_at
        latest = history
        if time.monotonic() - published_at > PUBLISHED_EVERY_S:
            published_at = time.monotonic()
            with suppress(DatabaseError):  # a busy database must not cost hours of training
                Job.objects.filter(pk=job.pk, claim=job.claim).update(result=asdict(history))

    experiment.on_step = publish
    experiment.train(Fold(*job.arguments["fold"]), job.arguments["models"], progress)
    return asdict(latest) if latest else {}


def deep_pieces(run: Run) -> list[Job]:
    return list(Job.objects.filter(parent=run.job_id, kind=KIND).order_by("pk")) if run.job_id else []


def time_left(pieces: list[Job]) -> tuple[float, bool]:
    """Seconds for one worker if no fit stops early, and whether each model has been timed yet."""
    histories = {piece: History(**piece.result) for piece in pieces if piece.result}
    per_post = {
        piece.arguments["models"][0]: history.pace * history.steps / piece.arguments["posts"]
        for piece, history in histories.items()
    }
    waiting = [piece.arguments for piece in pieces if not piece.finished and piece not in histories]
    seconds = sum(history.seconds_left for piece, history in histories.items() if not piece.finished)
    seconds += sum(per_post.get(each["models"][0], 0) * each["posts"] for each in waiting)
    return seconds, all(each["models"][0] in per_post for each in waiting)
