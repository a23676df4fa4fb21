"""Loss curves and time left, for a run's page."""

from typing import Any

from django import template

from modeling.deep.runs.pieces import deep_pieces, time_left
from modeling.models import Run
from modeling.reports.charts import Axis
from tiebreak.jobs.models import Job

register = template.Library()


@register.filter
def roughly(seconds: float) -> str:
    for limit, unit, name in ((90 * 60, 60, "minute"), (48 * 3600, 3600, "hour"), (float("inf"), 86400, "day")):
        if seconds < limit:
            count = max(1, round(seconds / unit, 1 if unit > 60 else None))
            return f"{count:g} {name}{'s' * (count != 1)}"
    return "an unknown time"


def _chart(piece: Job) -> dict[str, Any]:
    history = piece.result or {}
    across = Axis.around([0, max(history["steps"], 5)], 60, 455)
    up = Axis.around([loss for _, loss in history["loss"] + history["dev_loss"]], 215, 12)
    lines = {
        name: [{"x": across.at(step), "y": up.at(loss), "step": step, "loss": loss} for step, loss in history[name]]
        for name in ("loss", "dev_loss")
    }
    return {"title": piece.arguments["title"], "history": history, "across": across.ticks(), "up": up.ticks(), **lines}


def _has_curve(piece: Job) -> bool:
    return bool(piece.result and piece.result["loss"])


@register.inclusion_tag("modeling/deep/_watch.html")
def deep_progress(run: Run) -> dict[str, Any]:
    pieces = deep_pieces(run)
    running = [piece for piece in pieces if piece.state == Job.State.RUNNING]
    seconds, complete = time_left(pieces)
    return {
        "running": [(piece, _chart(piece) if _has_curve(piece) else None) for piece in running],
        "waiting": not running and any(piece.state == Job.State.QUEUED for piece in pieces),
        "seconds": seconds,
        "complete": complete,
    }


@register.inclusion_tag("modeling/deep/_results.html")
def deep_results(run: Run) -> dict[str, Any]:
    finals = [piece for piece in deep_pieces(run) if piece.arguments["final"] and _has_curve(piece)]
    return {"run": run, "charts": list(map(_chart, finals))}
