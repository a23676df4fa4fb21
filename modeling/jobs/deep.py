from typing import Any

from modeling.deep.extra import require_extra
from modeling.deep.runs import estimates, pieces
from modeling.jobs.training import run_of
from tiebreak.jobs.kinds import job_kind
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress
lazy from modeling.runs.training import experiment_of


@job_kind(pieces.KIND, "Train a deep model on one fold", "deep")
def train_deep_piece(job: Job, progress: Progress) -> dict[str, Any]:
    return pieces.train_watched(job, experiment_of(run_of(job)), progress)


@job_kind(estimates.KIND, "Estimate a run's time", "deep")
def estimate(job: Job, progress: Progress) -> dict[str, Any]:
    require_extra()
    return estimates.estimate(estimates.planned_run(job), job.arguments["seeds"], progress)
