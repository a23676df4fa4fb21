from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.models import Round
from annotation.quality.agreement import MOST_PEOPLE, agreement_report
from annotation.queue.enqueue import round_named
from tiebreak.api import caller
from tiebreak.projects.access import Can, enter


class Query(serializers.Serializer[Any]):
    round = serializers.CharField(default=Round.MAIN)
    arm = serializers.CharField(default="")
    people = serializers.IntegerField(min_value=0, default=MOST_PEOPLE)


@api_view(["GET"])
def agreement(request: Request, slug: str) -> Response:
    project, role = enter(caller(request), Can.READ, slug=slug)
    query = Query(data=request.query_params)
    query.is_valid(raise_exception=True)
    asked = query.validated_data
    round = round_named(project, asked["round"])
    return Response(agreement_report(round, asked["arm"], named=Can.MANAGE.held_by(role), people=asked["people"]))


urlpatterns = [path("projects/<slug>/agreement/", agreement, name="api-agreement")]
