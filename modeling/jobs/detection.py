from typing import Any

from django.urls import reverse_lazy

from modeling.detection.annotators import top_up
from modeling.detection.control import after_lost_turn, launch_turns
from modeling.detection.report import describe_detection
from modeling.models import Detection
from tiebreak.errors import Refusal
from tiebreak.jobs.kinds import chore, job_kind
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress
lazy from modeling.detection.judging import judge_pool, take_turn

chore(launch_turns)


def _detection_of(job: Job) -> Detection:
    if detection := job.project.detections.filter(pk=job.arguments["detection"]).first():
        return detection
    raise Refusal("The detection has been removed.")


def _finish(detection: Detection) -> dict[str, Any]:
    sent, summary = top_up(detection), describe_detection(detection)["summary"]
    summary += f" Sent {sent:,} to the annotators." if sent else ""
    url = reverse_lazy("detection", args=[detection.project.slug, detection.pk])
    return {"detection": detection.pk, "summary": summary, "url": url}


@job_kind("detect", "Detect offensive posts", "training")
def detect(job: Job, progress: Progress) -> dict[str, Any]:
    judge_pool(detection := _detection_of(job), progress)
    return _finish(detection)


@job_kind("detection-turn", "Detect offensive posts in a source", undo=after_lost_turn)
def turn(job: Job, progress: Progress) -> dict[str, Any]:
    more = take_turn(detection := _detection_of(job), progress)
    return _finish(detection) | {"more": more}
