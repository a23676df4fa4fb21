"""The web process never imports torch. A child of it answers for deep models, and ends once it has been idle."""

import sys
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from typing import TYPE_CHECKING

from tiebreak.errors import Refusal

if TYPE_CHECKING:
    from modeling.learning.predictor import Prediction

IDLE_S = 600


def in_web_process() -> bool:
    return "tiebreak.wsgi" in sys.modules


def predict_apart(run_id: int, texts: Sequence[str]) -> list[Prediction]:
    from joblib.externals.loky import get_reusable_executor

    try:
        return list(get_reusable_executor(1, timeout=IDLE_S).submit(_predict, run_id, list(texts)).result())
    except BrokenExecutor:
        raise Refusal("The model's process stopped, perhaps for lack of memory. Try again.") from None


def _predict(run_id: int, texts: list[str]) -> list[Prediction]:
    import django
    from django.db import connection

    django.setup(set_prefix=False)
    from modeling.models import Run
    from modeling.runs.predicting import predict

    try:
        return predict(Run.objects.defer("report").get(pk=run_id), texts)
    finally:
        connection.close()
