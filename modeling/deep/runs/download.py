"""A run's fine-tuned models as a zip file, each in a folder that plain transformers loads. Needs no torch."""

import json
import tempfile
import zipfile
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from django.http import FileResponse, Http404
from django.template.loader import render_to_string
from django.utils.text import slugify

from modeling.deep.encoders import MASKS, public_name
from modeling.deep.learners import Transformer
from modeling.learning.predictor import Predictor
from modeling.learning.storage import load_model
from modeling.models import Run
from modeling.runs.shelf import MODEL, RunShelf
from tiebreak.errors import Refusal
from tiebreak.projects.audit import record


class FineTuned(NamedTuple):
    name: str
    learner: Transformer
    levels: list[int]
    labels: list[str]  # of its outputs


def fine_tuned(predictor: Predictor) -> Iterator[FineTuned]:
    """One that several levels share comes once."""
    seen = set()
    for level, parts in enumerate(predictor.parts):
        for name, model in parts.items():
            learner: Any = getattr(model, "learner_", None)
            if isinstance(learner, Transformer) and (mark := id(learner.tuned_.files["config.json"])) not in seen:
                seen.add(mark)
                if learner.paths_.shape[1] == 1:
                    classes = predictor.tasks[level].classes
                    yield FineTuned(name, learner, [level], [classes[each] for each in model.classes_])
                else:
                    depths = (learner.paths_ >= 0).sum(axis=1) - 1
                    paths = zip(learner.paths_, depths, strict=True)
                    labels = [predictor.tasks[depth].classes[path[depth]] for path, depth in paths]
                    yield FineTuned(name, learner, list(range(depths.max() + 1)), labels)


def require_download(run: Run) -> None:
    if not run.report.get("fine_tuned"):
        raise Refusal(
            f"The model that run {run.pk} stored holds no fine-tuned encoder. The recipe `transformer` gives one."
        )


def write_models(run: Run, file: IO[bytes]) -> list[str]:
    """Returns the folders."""
    require_download(run)
    predictor, folders = load_model(RunShelf(run)[MODEL]), []
    with zipfile.ZipFile(file, "w") as archive:
        for number, model in enumerate(fine_tuned(predictor)):
            words = [run.project.slug, model.name, *(predictor.tasks[level].name for level in model.levels)]
            folder = slugify("-".join(words))
            folders.append(folder := f"{folder}-{number}" if folder in folders else folder)
            files = {name: content.data for name, content in model.learner.tuned_.files.items()}
            config = json.loads(bytes(files.pop("config.json")))
            config["id2label"] = dict(enumerate(model.labels))
            config["label2id"] = {label: number for number, label in enumerate(model.labels)}
            archive.writestr(f"{folder}/README.md", model_card(run, model, folder))
            archive.writestr(f"{folder}/config.json", json.dumps(config, indent=2))
            for name, content in files.items():
                archive.writestr(f"{folder}/{name}", content)
    record(run.project, "export", f"Exported the model of run {run.pk}.")
    return folders


def model_response(run: Run) -> FileResponse:
    if not run.report.get("fine_tuned"):
        raise Http404("This run stored no fine-tuned encoder.")
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    write_models(run, file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{run.project.slug}-run-{run.pk}-model.zip")


def model_card(run: Run, model: FineTuned, folder: str) -> str:
    assert run.snapshot
    scored = next((each for each in run.report["models"] if each["name"] == model.name.partition(",")[0]), None)
    settings = model.learner.get_params()
    context = {
        "run": run,
        "model": model,
        "folder": folder,
        "language": run.snapshot.record["language"],
        "base": public_name(model.learner.origin_[0]),
        "revision": model.learner.origin_[1],
        "levels": [scored["levels"][level] for level in model.levels] if scored else [],
        "folds": run.report["folds"],
        "masks": MASKS,
        "settings": {key: value for key, value in settings.items() if key not in ("encoder", "profile")},
    }
    return render_to_string("modeling/deep/card.md", context)
