"""A deep run waits as the arguments of a job that times it, until the admin has seen the figure and starts it."""

from functools import cache, partial
from typing import Any

import yaml
from django.contrib.auth.models import User
from django.db import transaction

from annotation.gold.records import live_records
from annotation.gold.snapshots import gold_records
from annotation.schemes.loading import scheme_of
from modeling.deep.runs.folder import work_folder
from modeling.models import Run
from modeling.runs.starting import start_run
from tiebreak.jobs.lifecycle import cancel_job, start_job
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress
lazy from modeling.deep.engine.machine import description
lazy from modeling.deep.experiment import DeepExperiment
lazy from modeling.deep.parts import is_deep
lazy from modeling.deep.timing import costs
lazy from modeling.learning.design import Design, tasks_for
lazy from modeling.learning.recipe import Recipe
lazy from modeling.learning.texts import Context
lazy from modeling.runs.resources import load_vectors

KIND = "estimate"
PLANNED = ("snapshot_id", "name", "recipe", "target", "folds", "seed", "vectors_id", "thesaurus_id")


def needs_estimate(run: Run) -> bool:
    return is_deep(Recipe(yaml.safe_load(run.recipe), run.project.language))


def start_estimate(run: Run, user: User | None, *, activate: bool, seeds: int) -> Job:
    plan = {field: getattr(run, field) for field in PLANNED}
    return start_job(KIND, run.project, {"plan": plan, "activate": activate, "seeds": seeds}, user)


def planned_run(job: Job) -> Run:
    return Run(project=job.project, **job.arguments["plan"])


def start_estimated(job: Job, user: User) -> Run:
    """Pressing Start twice gives the same run."""
    with transaction.atomic():
        job = Job.objects.select_for_update().get(pk=job.pk)
        if run := job.project.runs.filter(pk=job.arguments.get("run")).first():
            return run
        cancel_job(job)
        run = start_run(planned_run(job), user, activate=job.arguments["activate"], seeds=job.arguments["seeds"])
        Job.objects.filter(pk=job.pk).update(arguments=job.arguments | {"run": run.pk})
    return run


def estimate(run: Run, seeds: int, progress: Progress) -> dict[str, Any]:
    progress.step("Reading the gold labels")
    records = gold_records(run.snapshot) if run.snapshot else live_records(run.project)
    tasks = tasks_for(run.snapshot.scheme if run.snapshot else scheme_of(run.project), run.target)
    design = Design((record for record in records if record["gold"] and record["text"]), tasks, run.folds, run.seed)
    design.require_learnable()
    vectors = cache(partial(load_vectors, run.vectors)) if run.vectors else None
    context = Context(run.project.language, vectors=vectors, folder=work_folder())
    experiment = DeepExperiment(design, Recipe(yaml.safe_load(run.recipe), context.language), context, {})
    experiment.check_encoders(progress)
    models = [cost._asdict() for cost in costs(experiment, seeds, progress)]
    seconds = sum(model["seconds"] for model in models)
    return {"seconds": seconds, "models": models, "machine": description(), "posts": len(design.training)}
