"""Using a run's stored model."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotation.prelabels import (
    Suggestion,
    add_prelabels,
    lacking_prelabels,
    posts_to_prelabel,
    prelabelling_of,
    set_prelabels,
    stop_model_prelabels,
)
from collection.models import Post
from modeling.deep.extra import require_extra
from modeling.deep.runs.apart import in_web_process, predict_apart
from modeling.deep.session import Session, in_session
from modeling.models import Run
from modeling.runs.shelf import MODEL, RunShelf
from tiebreak.database import batches
from tiebreak.errors import Refusal
from tiebreak.progress import Progress
from tiebreak.projects.models import Project
lazy from modeling.learning.predictor import Prediction
lazy from modeling.learning.storage import load_model
lazy from modeling.runs.context import context_of

BATCH = 5000  # posts in memory at a time


def require_model(run: Run) -> None:
    if not run.has_model:
        raise Refusal(f"Run {run.pk} has no model: " + ("it has not finished." if run.recipe else "it scored a file."))


@lru_cache(maxsize=2)
def _loaded(run: Run, _created: Any) -> Callable[[Sequence[str]], list[Prediction]]:
    return partial(load_model(RunShelf(run)[MODEL]).predict, context=context_of(run))


def predict(run: Run, texts: Sequence[str]) -> list[Prediction]:
    require_model(run)
    if run.is_deep:
        require_extra()
        if in_web_process():
            return predict_apart(run.pk, texts)
    return [each for batch in batches(texts, BATCH) for each in _loaded(run, run.created_at)(batch)]


def describe_prediction(prediction: Prediction) -> dict[str, Any]:
    return {"label": prediction.label, "confidence": prediction.confidence, "probabilities": prediction.probabilities}


def _suggestions(run: Run, waiting: QuerySet[Post], progress: Progress) -> Iterator[Suggestion]:
    posts = list(waiting.order_by("pk").values_list("pk", flat=True))
    progress.step("Filling in pre-labels", len(posts))
    for batch in batches(posts):
        texts = dict(Post.objects.filter(pk__in=batch).values_list("pk", "text"))
        with in_session(Session(progress)):  # a deep model looks for a cancel between its own batches
            predictions = predict(run, list(texts.values()))
        yield from ((post, said.label, said.confidence) for post, said in zip(texts, predictions, strict=True))
        progress.advance(len(batch))


def activate_run(run: Run, progress: Progress | None = None) -> int:
    """Make this the project's model, and fill in pre-labels with it. Returns how many posts got one to show."""
    require_model(run)
    # All before anything changes, so that a cancel leaves the old model and its pre-labels in place.
    ready = list(_suggestions(run, posts_to_prelabel(run.project), progress or Progress()))
    with transaction.atomic():
        Project.objects.select_for_update().get(pk=run.project_id)
        run.project.runs.filter(is_active=True).update(is_active=False)
        run.is_active = True
        run.save(update_fields=["is_active"])
    return set_prelabels(run.project, ready, f"run {run.pk}", from_model=True)


def fill_prelabels(project: Project, progress: Progress) -> int:
    """Have the active model see to the waiting posts that have no pre-label, unless those come from a file."""
    run = project.runs.filter(is_active=True).defer("report", "hatecheck").first()
    if not run or not prelabelling_of(project).from_model:
        return 0
    source = f"run {run.pk}"
    return add_prelabels(project, _suggestions(run, lacking_prelabels(project, source), progress), source)


@transaction.atomic
def deactivate(project: Project) -> None:
    project.runs.filter(is_active=True).update(is_active=False)
    stop_model_prelabels(project)
