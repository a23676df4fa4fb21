"""Runs and predictions. Annotators have no access: asking the model would undo the blind seat."""

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from annotation.gold.snapshots import snapshot_named
from collection.records import LONGEST_TEXT
from modeling.forms import RunForm
from modeling.learning.catalogue import TARGETS, built_in
from modeling.models import Run
from modeling.reports import downloads
from modeling.reports.items import compare_runs, describe_comparison
from modeling.reports.scores import describe_run, outline_run
from modeling.runs import predicting, starting
from modeling.runs.uploads import stash
from tiebreak.api.fields import Switch, choice, like_form, text, whole
from tiebreak.api.routes import JOB, PAGING, Call, Json, Routes, page_of
from tiebreak.jobs.models import Job
from tiebreak.projects.access import Can
lazy from modeling.deep.runs.download import model_response

routes = Routes("Models")
MOST_TEXTS = 1000
TARGET = choice(TARGETS, default="", allow_blank=True)
# Only built-in recipes: a path would be read from the server's disk, and so would a folder that a recipe names.
TRAIN = {
    "recipe": choice(built_in(), default="strong"),
    "snapshot": text("An id or hash. Default: freeze one now.", default=""),
    "activate": Switch(default=False, help_text="Use the model for predictions and pre-labels."),
    "target": TARGET,
    **like_form(RunForm.base_fields, "folds"),
    "seed": whole(default=0),
    "seeds": whole(1, starting.MOST_SEEDS, default=1, help_text="Repeat for this many seeds in a row."),
    "vectors": text("The name of registered word vectors, or none.", default=""),
    "thesaurus": text("The name of a registered thesaurus, or none.", default=""),
}
RUN: Json = {"run": int, "recipe": str, "snapshot": int | None, "seed": int, "state": str, "active": bool}
RUN |= {"taken_down": int, "best": str | None, "macro_f1": dict[str, float | None]}
REPORT = RUN | {"models?": [{"name": str, "levels": [Json]}], "job": Json | None}
PREDICT: Json = {
    "texts": serializers.ListField(child=text(max_length=LONGEST_TEXT), max_length=MOST_TEXTS),
    "run": whole(default=None, allow_null=True, help_text="Default: the active one."),
}
PREDICTIONS = {"run": int, "predictions": [{"label": str, "confidence": float, "probabilities": dict[str, float]}]}
FILE: Json = {"file": serializers.FileField()}
OUTSIDE = FILE | {"snapshot": text("An id or hash."), "target": TARGET}


def _finished(call: Call, pk: int) -> Run:
    return get_object_or_404(call.project.runs.exclude(best=""), pk=pk)


def _report(call: Call, run: Run) -> Json:
    return outline_run(run) | (describe_run(run) if run.best else {}) | {"job": run.job and call.describe_job(run.job)}


@routes.get("runs/", Can.READ, PAGING, page_of(RUN))
def list_runs(call: Call) -> Json:
    """List the runs."""
    return call.page(call.project.runs.select_related("job").defer("report", "hatecheck"), outline_run)


@routes.post("runs/", Can.MANAGE, TRAIN, REPORT, 202)
def train(call: Call) -> Json:
    """Train a built-in recipe, and score it. Follow its `job`."""
    asked = call.asked
    snapshot = snapshot_named(call.project, name) if (name := asked.pop("snapshot")) else None
    how = {name: asked.pop(name) for name in ("activate", "seeds")}
    return _report(
        call, starting.start_run(starting.plan_run(call.project, snapshot=snapshot, **asked), call.user, **how)
    )


@routes.post("runs/outside/", Can.MANAGE, OUTSIDE, JOB)
def score_outside(call: Call) -> Job:
    """Score a file of ids and predicted labels on a snapshot's test split."""
    asked, snapshot = call.asked, snapshot_named(call.project, call.asked["snapshot"])
    return call.start("score-outside", {"snapshot": snapshot.pk, "target": asked["target"], **stash(asked["file"])})


@routes.get("runs/<int:pk>/", Can.READ, gives=REPORT)
def read_run(call: Call, pk: int) -> Json:
    """A run's state and, once it is done, its scores, as `tiebreak train --json` gives them."""
    return _report(call, get_object_or_404(call.project.runs, pk=pk))


@routes.get("runs/<int:pk>/predictions/", Can.READ, gives=bytes)
def download_predictions(call: Call, pk: int) -> HttpResponseBase:
    """What a run's models said of each post that they were scored on, as CSV."""
    return downloads.download_predictions(_finished(call, pk))


@routes.get("runs/<int:pk>/model/", Can.READ, gives=bytes)
def download_model(call: Call, pk: int) -> HttpResponseBase:
    """A run's fine-tuned models with their cards, as a zip that plain transformers loads once unpacked."""
    return model_response(_finished(call, pk))


@routes.get("runs/<int:pk>/compare/", Can.READ, {"other": whole()}, {"levels": [Json]})
def compare(call: Call, pk: int) -> Json:
    """Test a run's best model against another's."""
    return describe_comparison(compare_runs(_finished(call, pk), _finished(call, call.asked["other"])))


@routes.post("runs/<int:pk>/activate/", Can.MANAGE, gives=JOB)
def activate(call: Call, pk: int) -> Job:
    """Use a run's model for predictions and pre-labels."""
    predicting.require_model(_finished(call, pk))
    return call.start("activate", {"run": pk})


@routes.post("runs/<int:pk>/deactivate/", Can.MANAGE)
def deactivate(call: Call, pk: int) -> None:
    """Stop using it, and remove its pre-labels."""
    if _finished(call, pk).is_active:
        predicting.deactivate(call.project)


@routes.post("runs/<int:pk>/seeds/", Can.MANAGE, {"count": whole(1, starting.MOST_SEEDS - 1)}, {"runs": [RUN]}, 202)
def repeat(call: Call, pk: int) -> Json:
    """Repeat a run with further seeds."""
    run = _finished(call, pk)
    repeats = starting.repeat_run(run, starting.next_seeds(run, call.asked["count"]), call.user)
    return {"runs": list(map(outline_run, repeats))}


@routes.post("runs/<int:pk>/hatecheck/", Can.MANAGE, FILE, JOB)
def run_hatecheck(call: Call, pk: int) -> Job:
    """Try a run's model on HateCheck's file of cases."""
    predicting.require_model(_finished(call, pk))
    return call.start("hatecheck", {"run": pk, **stash(call.asked["file"])})


@routes.get("runs/<int:pk>/hatecheck/", Can.READ, gives={"hatecheck": Json | None})
def read_hatecheck(call: Call, pk: int) -> Json:
    """Its scores there."""
    return {"hatecheck": _finished(call, pk).hatecheck or None}


@routes.post("predict/", Can.READ, PREDICT, PREDICTIONS)
def predict(call: Call) -> Json:
    """Label up to 1,000 texts."""
    run = starting.run_numbered(call.project, call.asked["run"])
    predictions = predicting.predict(run, call.asked["texts"])
    return {"run": run.pk, "predictions": list(map(predicting.describe_prediction, predictions))}


urlpatterns = routes.patterns()
