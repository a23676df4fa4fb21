from rest_framework import serializers

from annotation.models import Round
from annotation.prelabels import describe_prelabels, set_prelabelling
from annotation.quality.sway import blind_agreement, describe_sway
from annotation.queue.enqueue import round_named
from modeling.runs.uploads import stash
from tiebreak.api.fields import Switch, text
from tiebreak.api.routes import JOB, Call, Json, Routes
from tiebreak.jobs.models import Job
from tiebreak.projects.access import Can

routes = Routes("Pre-labels")
PRELABELS: Json = {"source": str | None, "least_confidence": float, "retrain": bool, "last_retraining": str | None}
PRELABELS |= {"waiting": int, "ready": int, "withheld": int}
SWAY: Json = {"shown": int, "items": int, "sway": float | None, "test_agreement": [Json]}
SETTINGS: Json = {
    "retrain": Switch(required=False, help_text="Retrain the quick model as gold grows."),
    "least_confidence": serializers.FloatField(required=False, help_text="From 0 to 1. Less sure ones are withheld."),
}


@routes.get("prelabels/", Can.READ, gives=PRELABELS)
def read_prelabels(call: Call) -> Json:
    """Where pre-labels come from, and how many open posts have one."""
    return describe_prelabels(call.project)


@routes.patch("prelabels/", Can.MANAGE, SETTINGS, PRELABELS)
def change_prelabels(call: Call) -> Json:
    """Switch retraining, or set the least confidence."""
    set_prelabelling(call.project, **call.asked)
    return describe_prelabels(call.project)


@routes.post("prelabels/", Can.MANAGE, {"file": serializers.FileField()}, JOB)
def import_prelabels(call: Call) -> Job:
    """Replace the pre-labels with a file of `id`, `label` and perhaps `confidence`."""
    return call.start("import-prelabels", stash(call.asked["file"]))


@routes.get("sway/", Can.READ, {"round": text("Of `test_agreement`.", default=Round.MAIN)}, SWAY)
def read_sway(call: Call) -> Json:
    """How far suggestions sway people, the time that they save, and agreement where nobody sees one."""
    blind = blind_agreement(round_named(call.project, call.asked["round"]))
    return describe_sway(call.project) | {"test_agreement": blind}


urlpatterns = routes.patterns()
