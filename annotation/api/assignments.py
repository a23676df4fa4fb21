"""The annotator's API. No reply tells of other votes, the sampling arm or the kind of seat."""

import math
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import Http404
from django.urls import path
from rest_framework import exceptions, serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.display import present
from annotation.models import Assignment, Preferences
from annotation.protection import allowance, give_consent, needs_consent, protection_of, withdraw_consent
from annotation.queue.access import why_no_work
from annotation.queue.claiming import claim
from annotation.queue.voting import cast_vote, flag, skip
from annotation.screen import preferences_of, recent_answers, situation, term_finder
from tiebreak.api import caller, validated
from tiebreak.prepared import prepared
from tiebreak.projects.access import Can, enter
from tiebreak.projects.models import Project

MOST_ASSIGNMENTS = 100


class ClaimBody(serializers.Serializer[Any]):
    count = serializers.IntegerField(min_value=0, max_value=MOST_ASSIGNMENTS, default=1)
    screen = serializers.BooleanField(default=False)


class VoteBody(serializers.Serializer[Any]):
    label = serializers.CharField(max_length=200, trim_whitespace=False)  # type: ignore[assignment]
    seconds = serializers.FloatField(min_value=0, max_value=1e7, default=None, allow_null=True)
    guideline = serializers.IntegerField(min_value=1, max_value=32_767, default=None, allow_null=True)

    def validate_seconds(self, seconds: float | None) -> float | None:
        if seconds is not None and math.isnan(seconds):
            raise serializers.ValidationError("A valid number is required.")
        return seconds


class SkipBody(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=200, default="", allow_blank=True)


class FlagBody(serializers.Serializer[Any]):
    note = serializers.CharField(max_length=2000, allow_blank=True)


class ConsentBody(serializers.Serializer[Any]):
    text = serializers.CharField()


class SeenBody(serializers.Serializer[Any]):
    number = serializers.IntegerField(min_value=1, max_value=32_767)


def annotator(request: Request) -> User:
    """A screen names whose it is: on a shared computer, the browser's session may since have become another's."""
    user = caller(request)
    if request.META.get("HTTP_X_ANNOTATOR", str(user.pk)) != str(user.pk):
        raise exceptions.NotAuthenticated("Someone else is signed in now.")
    return user


def own_project(request: Request, slug: str) -> tuple[Project, User]:
    user = annotator(request)
    return enter(user, Can.LABEL, slug=slug)[0], user


@prepared
def _assignment(pk: int, user: User) -> QuerySet[Assignment]:
    return Assignment.objects.filter(pk=pk, annotator__user=user).select_related("annotator")


def own_assignment(request: Request, pk: int) -> Assignment:
    user = annotator(request)
    for assignment in _assignment(pk, user):
        enter(user, Can.LABEL, pk=assignment.annotator.project_id)
        return assignment
    raise Http404("You have no such assignment.")


def describe(assignment: Assignment) -> dict[str, Any]:
    post = assignment.item.post
    suggestion = {"label": assignment.suggestion, "confidence": assignment.confidence}
    return {
        "id": assignment.pk,
        "post": {"id": post.key, "text": post.text},
        "suggestion": suggestion if assignment.suggestion else None,
        "practice": assignment.item.round.is_practice,
    }


def describe_for_screen(held: list[Assignment], project: Project, preferences: Preferences) -> list[dict[str, Any]]:
    find_terms = term_finder(preferences)
    return [
        describe(each) | {"shown": present(each.item.post, project, find_terms), "note": each.note} for each in held
    ]


@api_view(["POST"])
def assignments(request: Request, slug: str) -> Response:
    (project, user), body = own_project(request, slug), validated(ClaimBody, request)
    most, reason = allowance(project, user)
    count = body["count"] if most is None else min(body["count"], most)
    held = [] if reason else claim(project, user, count)[:most]  # they may hold more from before the limit was set
    if count and not held:
        reason = why_no_work(project, user)
    if not body["screen"]:
        return Response({"assignments": list(map(describe, held)), "reason": reason or None})
    preferences = preferences_of(project, user)
    reply = {"assignments": describe_for_screen(held, project, preferences), "reason": reason or None}
    return Response(reply | situation(project, preferences))


@api_view(["GET"])
def history(request: Request, slug: str) -> Response:
    project, user = own_project(request, slug)
    recent = [] if needs_consent(protection_of(project), user) else recent_answers(project, user)
    described = describe_for_screen([each for each, _ in recent], project, preferences_of(project, user))
    return Response(
        {"assignments": [each | {"label": label} for each, (_, label) in zip(described, recent, strict=True)]}
    )


@api_view(["PUT"])
def vote(request: Request, pk: int) -> Response:
    assignment, body = own_assignment(request, pk), validated(VoteBody, request)
    feedback = cast_vote(assignment, **body)
    return Response({"id": pk, "label": body["label"]} | ({"feedback": feedback} if feedback else {}))


@api_view(["PUT"])
def skip_post(request: Request, pk: int) -> Response:
    skip(own_assignment(request, pk), **validated(SkipBody, request))
    return Response({"id": pk, "label": None})


@api_view(["PUT"])
def flag_post(request: Request, pk: int) -> Response:
    assignment, body = own_assignment(request, pk), validated(FlagBody, request)
    flag(assignment, **body)
    return Response({"id": pk} | body)


@api_view(["GET", "PUT", "DELETE"])
def consent(request: Request, slug: str) -> Response:
    project, user = own_project(request, slug)
    protection = protection_of(project)
    if request.method == "PUT":
        give_consent(protection, user, **validated(ConsentBody, request))
    elif request.method == "DELETE":
        withdraw_consent(project, user)
    return Response({"text": protection.consent_text, "needed": needs_consent(protection, user)})


@api_view(["PUT"])
def guideline_seen(request: Request, slug: str) -> Response:
    (project, user), body = own_project(request, slug), validated(SeenBody, request)
    project.preferences.filter(user=user).update(guideline_seen=body["number"])
    return Response(body)


urlpatterns = [
    path("projects/<slug>/assignments/", assignments, name="api-assignments"),
    path("projects/<slug>/history/", history, name="api-history"),
    path("projects/<slug>/consent/", consent, name="api-consent"),
    path("projects/<slug>/guideline-seen/", guideline_seen, name="api-guideline-seen"),
    path("assignments/<int:pk>/vote/", vote, name="api-vote"),
    path("assignments/<int:pk>/skip/", skip_post, name="api-skip"),
    path("assignments/<int:pk>/flag/", flag_post, name="api-flag"),
]
