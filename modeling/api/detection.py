from datetime import datetime

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation.gold.downloads import attachment, table_chunks
from modeling.detection import annotators, control, keywords, report
from modeling.detection.forms import DetectionForm
from modeling.models import Detection
from tiebreak.api.fields import checked, like_options, texts, whole
from tiebreak.api.routes import PAGING, Call, Json, Routes, page_of
from tiebreak.projects.access import Can

routes = Routes("Detection")
NEW: Json = {
    "examples": texts("Offensive posts.", default=list),
    "positives": serializers.FileField(required=False, help_text="Or a file of them."),
    **like_options(control.Options),
}
DETECTION: Json = {"id": int, "state": str, "method": str, "posts": int, "sessions": int, "flagged": int}
DETECTION |= {"created_at": datetime, "summary": str}
WITH_JOB = DETECTION | {"job": Json | None}


def _detection(call: Call, pk: int) -> Detection:
    return get_object_or_404(call.project.detections.defer("memory"), pk=pk)


def _with_job(call: Call, detection: Detection) -> Json:
    return report.describe_detection(detection) | {"job": detection.job and call.describe_job(detection.job)}


@routes.get("detections/", Can.READ, PAGING, page_of(DETECTION))
def list_detections(call: Call) -> Json:
    """List the detections."""
    detections = call.project.detections.defer("memory").select_related("job", "source", "lexicon")
    return call.page(detections, report.describe_detection)


@routes.post("detections/", Can.MANAGE, NEW, WITH_JOB | {"notes": [str]}, 202)
def start_detection(call: Call) -> Json:
    """Flag posts that are like some offensive examples, in the pool or in a source that it is to `follow`."""
    lines = "\n".join(example.replace("\n", " ") for example in call.asked["examples"])
    form = checked(DetectionForm(call.project, call.asked | {"examples": lines}, call.asked))
    examples = form.given_examples()
    detection = control.start_detection(call.project, examples, form.options(), call.user)
    return _with_job(call, detection) | {"notes": examples.notes}


@routes.get("detections/<int:pk>/", Can.READ, gives=WITH_JOB | {"by_session": [Json], "overall": Json})
def read_detection(call: Call, pk: int) -> Json:
    """A detection's state, and its precision and recall on the posts that have labels."""
    detection = _detection(call, pk)
    return _with_job(call, detection) | report.evaluate(detection)


@routes.delete("detections/<int:pk>/", Can.MANAGE)
def remove_detection(call: Call, pk: int) -> None:
    """Remove a detection. The posts that it queued stay."""
    control.remove(_detection(call, pk))


@routes.post("detections/<int:pk>/pause/", Can.MANAGE, gives=WITH_JOB)
def pause_detection(call: Call, pk: int) -> Json:
    """Stop following the source."""
    control.pause(_detection(call, pk))
    return _with_job(call, _detection(call, pk))


@routes.post("detections/<int:pk>/resume/", Can.MANAGE, gives=WITH_JOB)
def resume_detection(call: Call, pk: int) -> Json:
    """Follow it again, or go on with a pool whose job was stopped."""
    return _with_job(call, control.resume(_detection(call, pk), call.user))


@routes.get("detections/<int:pk>/scores/", Can.READ, gives=bytes)
def download_scores(call: Call, pk: int) -> HttpResponseBase:
    """Every post's score, and whether it was flagged, as JSON Lines."""
    chunks = table_chunks(report.score_table(_detection(call, pk)), "jsonl")
    return attachment(chunks, f"{call.project.slug}-detection-{pk}", "jsonl")


@routes.post("detections/<int:pk>/send/", Can.MANAGE, {"count": whole(1, annotators.MOST_TO_SEND)}, {"sent": int})
def send_flags(call: Call, pk: int) -> Json:
    """Queue the flagged posts with the highest scores."""
    return {"sent": annotators.send_flags(_detection(call, pk), call.asked["count"])}


@routes.get("detections/<int:pk>/keywords/", Can.READ, gives={"keywords": [{"word": str}]})
def offered_keywords(call: Call, pk: int) -> Json:
    """Words that mark the flagged posts, and that the lexicon lacks."""
    return {"keywords": keywords.offered_keywords(_detection(call, pk))}


@routes.post("detections/<int:pk>/keywords/", Can.MANAGE, {"words": texts()}, {"added": int})
def adopt_keywords(call: Call, pk: int) -> Json:
    """Add words to the detection's lexicon."""
    return {"added": keywords.adopt_keywords(_detection(call, pk), call.asked["words"])}


urlpatterns = routes.patterns()
