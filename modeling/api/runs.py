"""Runs and predictions. Annotators have no access: asking the model would undo the blind seat."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import path
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from collection.records import LONGEST_TEXT
from modeling.reports.scores import describe_run, list_runs
from modeling.runs.predicting import describe_prediction, predict
from modeling.runs.starting import run_numbered
from tiebreak.api import caller, validated
from tiebreak.projects.access import Can, enter

MOST_TEXTS = 1000


class PredictBody(serializers.Serializer[Any]):
    texts = serializers.ListField(child=serializers.CharField(max_length=LONGEST_TEXT), max_length=MOST_TEXTS)
    run = serializers.IntegerField(default=None, allow_null=True)


@api_view(["POST"])
def predictions(request: Request, slug: str) -> Response:
    project, _ = enter(caller(request), Can.READ, slug=slug)
    body = validated(PredictBody, request)
    run = run_numbered(project, body["run"])
    return Response({"run": run.pk, "predictions": list(map(describe_prediction, predict(run, body["texts"])))})


@api_view(["GET"])
def runs(request: Request, slug: str, pk: int | None = None) -> Response:
    project, _ = enter(caller(request), Can.READ, slug=slug)
    if pk is None:
        return Response({"runs": list_runs(project)})
    return Response(describe_run(get_object_or_404(project.runs.exclude(best=""), pk=pk)))


urlpatterns = [
    path("projects/<slug>/predict/", predictions, name="api-predict"),
    path("projects/<slug>/runs/", runs, name="api-runs"),
    path("projects/<slug>/runs/<int:pk>/", runs, name="api-run"),
]
