from datetime import datetime

from django.db.models import QuerySet

from modeling.models import Doubt
from modeling.review import sending
from tiebreak.api.fields import Switch, whole
from tiebreak.api.routes import JOB, PAGING, Call, Json, Routes, page_of
from tiebreak.jobs.models import Job
from tiebreak.projects.access import Can

routes = Routes("Label review")
REVIEW: Json = {"ranked_at": datetime, "labels": int, "disputed": int, "conflicting": int, "waiting": int}
REVIEW |= {"decided": int, "changed": int, "summary": str}
WHICH: Json = {
    "copies": Switch(default=False, help_text="Those that their copies contradict, not those that the model disputes."),
    "test": Switch(default=False, help_text="Test labels too. To correct only disputed ones raises the model's score."),
}
DOUBT = {"rank": int, "id": str, "text": str, "label": str, "doubt": float, "likelier": str, "split": str}


def _doubts(call: Call) -> QuerySet[Doubt]:
    return sending.open_doubts(sending.latest_review(call.project), call.asked["copies"], call.asked["test"])


@routes.post("review/", Can.MANAGE, gives=JOB)
def rank_labels(call: Call) -> Job:
    """Rank the gold labels by how far a model doubts them."""
    return sending.start_review(call.project, call.user)


@routes.get("review/", Can.READ, gives=REVIEW)
def read_review(call: Call) -> Json:
    """What the latest ranking found, and what has come of it."""
    return sending.describe_review(sending.latest_review(call.project))


@routes.get("review/doubts/", Can.READ, WHICH | PAGING, page_of(DOUBT))
def list_doubts(call: Call) -> Json:
    """List the doubted labels, the most doubtful first."""
    rows = _doubts(call).values_list(*sending.FIELDS.values(), named=True)
    return call.page(rows, lambda row: dict(zip(sending.FIELDS, row, strict=True)), key="rank")


@routes.post("review/doubts/", Can.MANAGE, WHICH | {"count": whole()}, {"sent": int})
def send_doubts(call: Call) -> Json:
    """Send the first of them to the adjudicators."""
    return {"sent": sending.send_doubts(_doubts(call), call.asked["count"])}


urlpatterns = routes.patterns()
