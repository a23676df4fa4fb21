"""The annotator's API. No reply tells of other votes, the sampling arm or the kind of seat."""

from typing import Any

from django.http import Http404
from django.urls import path
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.models import Assignment
from annotation.queue.claiming import claim
from annotation.queue.voting import cast_vote, skip
from tiebreak.api import caller, validated
from tiebreak.projects.access import Can, enter

MOST_ASSIGNMENTS = 100


class ClaimBody(serializers.Serializer[Any]):
    count = serializers.IntegerField(min_value=0, max_value=MOST_ASSIGNMENTS, default=1)


class VoteBody(serializers.Serializer[Any]):
    label = serializers.CharField(max_length=200, trim_whitespace=False)  # type: ignore[assignment]
    seconds = serializers.FloatField(min_value=0, max_value=1e7, default=None, allow_null=True)


class SkipBody(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=200, default="", allow_blank=True)


def describe(assignment: Assignment) -> dict[str, Any]:
    post = assignment.item.post
    suggestion = {"label": assignment.suggestion, "confidence": assignment.confidence}
    return {
        "id": assignment.pk,
        "post": {"id": post.key, "text": post.text},
        "suggestion": suggestion if assignment.suggestion else None,
    }


def own_assignment(request: Request, pk: int) -> Assignment:
    user = caller(request)
    for assignment in Assignment.objects.filter(pk=pk, annotator__user=user).select_related("annotator"):
        enter(user, Can.LABEL, pk=assignment.annotator.project_id)
        return assignment
    raise Http404("You have no such assignment.")


@api_view(["POST"])
def assignments(request: Request, slug: str) -> Response:
    project, _ = enter(caller(request), Can.LABEL, slug=slug)
    held = claim(project, caller(request), **validated(ClaimBody, request))
    return Response({"assignments": [describe(assignment) for assignment in held]})


@api_view(["PUT"])
def vote(request: Request, pk: int) -> Response:
    assignment, body = own_assignment(request, pk), validated(VoteBody, request)
    cast_vote(assignment, **body)
    return Response({"id": pk, "label": body["label"]})


@api_view(["PUT"])
def skip_post(request: Request, pk: int) -> Response:
    skip(own_assignment(request, pk), **validated(SkipBody, request))
    return Response({"id": pk, "label": None})


urlpatterns = [
    path("projects/<slug>/assignments/", assignments, name="api-assignments"),
    path("assignments/<int:pk>/vote/", vote, name="api-vote"),
    path("assignments/<int:pk>/skip/", skip_post, name="api-skip"),
]
