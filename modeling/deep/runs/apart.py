"""The web process never imports torch. A child of it answers for deep models, and ends once it has been idle."""

import sys
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor

lazy import django
lazy from django.db import connection
lazy from joblib.externals.loky import get_reusable_executor

from tiebreak.errors import Refusal
lazy from modeling.learning.predictor import Prediction
lazy from modeling.models import Run
lazy from modeling.runs.predicting import predict

IDLE_S = 600


def in_web_process() -> bool:
    return "tiebreak.wsgi" in sys.modules


def predict_apart(run_id: int, texts: Sequence[str]) -> list[Prediction]:
    try:
        return list(get_reusable_executor(1, timeout=IDLE_S).submit(_predict, run_id, list(texts)).result())
    except BrokenExecutor:
        raise Refusal("The model's process stopped, perhaps for lack of memory. Try again.") from None


def _predict(run_id: int, texts: list[str]) -> list[Prediction]:
    django.setup(set_prefix=False)
    try:
        return predict(Run.objects.defer("report").get(pk=run_id), texts)
    finally:
        connection.close()
