"""The adjudicator's API."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.shortcuts import get_object_or_404
from django.urls import path
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.models import Item
from annotation.protection import needs_consent, protection_of
from annotation.queue.people import annotator_for
from annotation.queue.voting import adjudicate
from annotation.study.disputes import open_next, opinions, waiting
from tiebreak.api import caller, validated
from tiebreak.projects.access import Can, enter


class NextBody(serializers.Serializer[Any]):
    stuck = serializers.BooleanField(default=False)
    after = serializers.IntegerField(min_value=0, default=0)


class RulingBody(serializers.Serializer[Any]):
    label = serializers.CharField(max_length=200, trim_whitespace=False)  # type: ignore[assignment]
    reason = serializers.CharField(max_length=2000, default="", allow_blank=True)


@api_view(["POST"])
def next_dispute(request: Request, slug: str) -> Response:
    """The next item that waits for an adjudicator. Having seen its votes, the caller can no longer vote on it."""
    project, _ = enter(caller(request), Can.ADJUDICATE, slug=slug)
    if needs_consent(protection_of(project), caller(request)):
        raise PermissionDenied("Agree to the project's consent text before you read its posts.")
    body = validated(NextBody, request)
    items = waiting(project, body["stuck"])
    dispute = None
    if ledger := open_next(items, annotator_for(project, caller(request)), body["after"]):
        item, names = ledger.item, dict(project.annotators.values_list("pk", "pseudonym"))
        dispute = {
            "id": item.pk,
            "post": {"id": item.post.key, "text": item.post.text},
            "label": item.label or None,
            "votes": [opinion | {"annotator": names[opinion["annotator"]]} for opinion in opinions(ledger)],
        }
    return Response({"waiting": items.count(), "dispute": dispute})


@api_view(["PUT"])
def ruling(request: Request, slug: str, pk: int) -> Response:
    """Settle an item that is disputed or stuck."""
    project, _ = enter(caller(request), Can.ADJUDICATE, slug=slug)
    item, body = get_object_or_404(Item, pk=pk, round__in=project.rounds.all()), validated(RulingBody, request)
    adjudicate(item, annotator_for(project, caller(request)), **body)
    return Response({"id": pk, "label": body["label"]})


urlpatterns = [
    path("projects/<slug>/disputes/", next_dispute, name="api-disputes"),
    path("projects/<slug>/disputes/<int:pk>/ruling/", ruling, name="api-ruling"),
]
