"""Using a run's stored model."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from django.db import transaction

from annotation.prelabels import posts_to_prelabel, set_prelabels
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

if TYPE_CHECKING:
    from modeling.learning.predictor import Prediction

BATCH = 5000  # posts in memory at a time


def require_model(run: Run) -> None:
    if not run.has_model:
        raise Refusal(f"Run {run.pk} has no model: " + ("it has not finished." if run.recipe else "it scored a file."))


@lru_cache(maxsize=2)
def _loaded(run: Run, _created: Any) -> "Callable[[Sequence[str]], list[Prediction]]":
    from modeling.learning.storage import load_model
    from modeling.runs.context import context_of

    return partial(load_model(RunShelf(run)[MODEL]).predict, context=context_of(run))


def predict(run: Run, texts: Sequence[str]) -> "list[Prediction]":
    require_model(run)
    if run.is_deep:
        require_extra()
        if in_web_process():
            return predict_apart(run.pk, texts)
    return [each for batch in batches(texts, BATCH) for each in _loaded(run, run.created_at)(batch)]


def describe_prediction(prediction: "Prediction") -> dict[str, Any]:
    return {"label": prediction.label, "confidence": prediction.confidence, "probabilities": prediction.probabilities}


def activate_run(run: Run, progress: Progress | None = None) -> int:
    """Make this the project's model, and fill in pre-labels with it. Returns how many posts got one."""
    require_model(run)
    progress = progress or Progress()
    posts = list(posts_to_prelabel(run.project).order_by("pk").values_list("pk", flat=True))
    progress.step("Filling in pre-labels", len(posts))

    def suggestions() -> Iterator[tuple[int, str, float]]:
        for batch in batches(posts):
            texts = dict(Post.objects.filter(pk__in=batch).values_list("pk", "text"))
            for post, prediction in zip(texts, predict(run, list(texts.values())), strict=True):
                yield post, prediction.label, prediction.confidence
            progress.advance(len(batch))

    with in_session(Session(progress)):  # a deep model looks for a cancel between its own batches
        ready = list(suggestions())  # a cancel leaves the old model and its pre-labels in place
    with transaction.atomic():
        Project.objects.select_for_update().get(pk=run.project_id)
        run.project.runs.filter(is_active=True).update(is_active=False)
        run.is_active = True
        run.save(update_fields=["is_active"])
    return set_prelabels(run.project, ready, f"run {run.pk}")


def deactivate(project: Project) -> None:
    project.runs.filter(is_active=True).update(is_active=False)
    set_prelabels(project, [], "none")
