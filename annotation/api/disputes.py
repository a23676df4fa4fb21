"""The adjudicator's API."""

from django.core.exceptions import PermissionDenied
from django.shortcuts import get_object_or_404

from annotation.models import Item
from annotation.protection import needs_consent, protection_of
from annotation.queue.people import annotator_for
from annotation.queue.voting import adjudicate
from annotation.study.disputes import open_next, opinions, waiting
from tiebreak.api.fields import Switch, text, whole
from tiebreak.api.routes import Call, Json, Routes
from tiebreak.projects.access import Can

routes = Routes("Adjudication")
NEXT = {
    "stuck": Switch(default=False, help_text="Take from the posts that nobody is left to label."),
    "after": whole(default=0, help_text="Pass over the disputes up to this id."),
}
RULING = {
    "label": text(max_length=200, trim_whitespace=False),
    "reason": text(max_length=2000, default="", allow_blank=True),
}


@routes.post("disputes/", Can.ADJUDICATE, NEXT, {"waiting": int, "dispute": Json | None})
def next_dispute(call: Call) -> Json:
    """Open the next post that waits for an adjudicator.

    Having seen its votes, the caller can no longer vote on it.
    """
    project = call.project
    if needs_consent(protection_of(project), call.user):
        raise PermissionDenied("Agree to the project's consent text before you read its posts.")
    items = waiting(project, call.asked["stuck"])
    dispute = None
    if ledger := open_next(items, annotator_for(project, call.user), call.asked["after"]):
        item, names = ledger.item, dict(project.annotators.values_list("pk", "pseudonym"))
        dispute = {
            "id": item.pk,
            "post": {"id": item.post.key, "text": item.post.text},
            "label": item.label or None,
            "votes": [opinion | {"annotator": names[opinion["annotator"]]} for opinion in opinions(ledger)],
        }
    return {"waiting": items.count(), "dispute": dispute}


@routes.put("disputes/<int:pk>/ruling/", Can.ADJUDICATE, RULING, {"id": int, "label": str})
def rule(call: Call, pk: int) -> Json:
    """Settle a post that is disputed or stuck."""
    item = get_object_or_404(Item, pk=pk, round__in=call.project.rounds.all())
    adjudicate(item, annotator_for(call.project, call.user), **call.asked)
    return {"id": pk, "label": call.asked["label"]}


urlpatterns = routes.patterns()
