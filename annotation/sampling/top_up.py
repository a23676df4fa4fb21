"""A standing order to draw again from the pool whenever a round runs low."""

from typing import Any

from annotation.models import TopUp
from collection.sampling.plan import Plan
from tiebreak.errors import Refusal
from tiebreak.jobs.models import Job
from tiebreak.projects.audit import record
from tiebreak.projects.models import Project

MOST_OPEN = 100_000


def check_top_up(plan: Plan, below: int) -> None:
    if plan.all:
        raise Refusal("Queueing everything leaves nothing to top up with.")
    if not 1 <= below <= MOST_OPEN:
        raise Refusal(f"A top-up starts below a number of open posts from 1 to {MOST_OPEN:,}.")


def keep_topped_up(project: Project, plan: Plan, below: int, job: Job | None = None) -> None:
    """It replaces any earlier order. `job` is the first draw, if that is still running."""
    check_top_up(plan, below)
    again = {name: value for name, value in plan.given().items() if name != "seed"}
    TopUp.objects.update_or_create(project=project, defaults={"plan": again, "below": below, "job": job})
    record(project, "top-up", f"Set “{plan.round}” to be topped up below {below:,} open posts.")


def stop_top_up(project: Project) -> None:
    if TopUp.objects.filter(project=project).delete()[0]:
        record(project, "top-up", "Stopped topping up the queue.")


def describe_top_up(project: Project) -> dict[str, Any] | None:
    order = TopUp.objects.filter(project=project).select_related("job").first()
    if not order:
        return None
    plan = Plan(**order.plan)
    size = plan.random + plan.size + plan.model
    summary = f"Whenever the open posts in “{plan.round}” fall below {order.below:,}, a draw of {size:,} follows."
    return {"plan": order.plan, "below": order.below, "error": order.job and order.job.error, "summary": summary}
