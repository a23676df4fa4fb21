from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.models import Round
from annotation.quality.agreement import MOST_PEOPLE, agreement_report
from annotation.quality.annotators import annotators_report
from annotation.queue.enqueue import round_named
from tiebreak.api import caller
from tiebreak.projects.access import Can, enter


class AgreementQuery(serializers.Serializer[Any]):
    round = serializers.CharField(default=Round.MAIN)
    arm = serializers.CharField(default="")
    people = serializers.IntegerField(min_value=0, max_value=50, default=MOST_PEOPLE)  # the command takes any number


class AnnotatorsQuery(serializers.Serializer[Any]):
    round = serializers.CharField(default="")
    level = serializers.CharField(default="A")


def _asked(shape: type[serializers.Serializer[Any]], request: Request) -> dict[str, Any]:
    query = shape(data=request.query_params)
    query.is_valid(raise_exception=True)
    return dict(query.validated_data)


@api_view(["GET"])
def agreement(request: Request, slug: str) -> Response:
    project, role = enter(caller(request), Can.READ, slug=slug)
    asked = _asked(AgreementQuery, request)
    round = round_named(project, asked["round"])
    return Response(agreement_report(round, asked["arm"], named=Can.MANAGE.held_by(role), people=asked["people"]))


@api_view(["GET"])
def annotators(request: Request, slug: str) -> Response:
    project, role = enter(caller(request), Can.READ, slug=slug)
    return Response(annotators_report(project, **_asked(AnnotatorsQuery, request), named=Can.MANAGE.held_by(role)))


urlpatterns = [
    path("projects/<slug>/agreement/", agreement, name="api-agreement"),
    path("projects/<slug>/annotators/", annotators, name="api-annotators"),
]
