"""From an experiment's finished pieces to ensembles, the choice of the best, the stored model and the report."""

from collections import defaultdict
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from modeling.learning.design import FINAL
from modeling.learning.ensembles import Ensemble, correlations
from modeling.learning.experiment import CURVE_EIGHTHS, WHOLE, Experiment, Fold
from modeling.learning.folds import splits
from modeling.learning.metrics import figure, macro_f1
from modeling.learning.model import TextModel
from modeling.learning.ngrams import Array
from modeling.learning.predictor import Answers, Predictor, copy_keys
from modeling.learning.recipe import MAJORITY
from modeling.learning.report import Predictions, score_predictions, telling_ngrams
from tiebreak.errors import Refusal
from tiebreak.progress import Progress


@dataclass
class Outcome:
    report: dict[str, Any]
    predictions: Predictions
    predictor: Predictor


class Joined:
    """One task in one outer fold: every model's answers on the held-out rows, and out of fold on the learned ones."""

    def __init__(self, experiment: Experiment, task: int, outer: int, failures: dict[str, str]) -> None:
        design, rows = experiment.design, experiment.learned(task, outer)
        self.y, self.folds = design.gold[task][rows], experiment.inner_folds(task, outer)
        self.size = len(design.tasks[task].classes)
        self.held: dict[str, Answers] = {}
        self.inside: dict[str, Answers] = {}
        self.fitted: dict[str, Ensemble] = {}
        if not len(rows):
            return
        for name in experiment.recipe.models:
            if name not in failures:
                self._add_model(name, [experiment.result(Fold(task, outer, inner), name) for inner in self._inners()])
        keys, held_keys = (copy_keys(experiment.texts.take(each)) for each in (rows, design.held(outer)))
        for name, ensemble in experiment.recipe.ensembles.items():
            if ensemble.families.keys() & self.held.keys():
                self._add_ensemble(name, ensemble, keys, held_keys)
            else:
                failures[name] = "All of its members failed."
        shares = np.bincount(self.y, minlength=self.size) / len(self.y)
        self.held[MAJORITY] = _likeliest(np.tile(shares.astype(np.float32), (len(held_keys), 1)))

    def _inners(self) -> list[int]:
        return [WHOLE, *np.unique(self.folds).tolist()]

    def _add_model(self, name: str, tables: list[Any]) -> None:
        self.held[name] = _likeliest(tables[0])
        if len(self.folds):
            inside = np.empty((len(self.y), self.size), np.float32)
            inside[np.argsort(self.folds, kind="stable")] = np.vstack(tables[1:])
            self.inside[name] = _likeliest(inside)

    def _add_ensemble(self, name: str, ensemble: Ensemble, keys: Array, held_keys: Array) -> None:
        def opinions(source: dict[str, Answers], rows: Any = slice(None)) -> dict[str, Any]:
            return {member: source[member].take(rows).probabilities for member in ensemble.families if member in source}

        self.fitted[name] = copy(ensemble).fit(opinions(self.inside), self.y, keys)
        self.held[name] = Answers(*self.fitted[name].join(opinions(self.held), held_keys))
        # To compete fairly with its members, the ensemble too is scored on rows that it was not fitted to.
        table, classes = np.zeros((len(self.y), self.size), np.float32), np.full(len(self.y), -1)
        for seen, unseen in splits(self.folds):
            fitted = copy(ensemble).fit(opinions(self.inside, seen), self.y[seen], keys[seen])
            table[unseen], classes[unseen] = fitted.join(opinions(self.inside, unseen), keys[unseen])
        self.inside[name] = Answers(table, classes)

    def validation(self, name: str) -> dict[str, Any]:
        if name not in self.inside:
            return {"validation": None, "validation_folds": []}
        classes = self.inside[name].classes
        by_fold = [macro_f1(self.y[rows], classes[rows]) for _, rows in splits(self.folds)]
        return {"validation": macro_f1(self.y, classes), "validation_folds": by_fold}


def _likeliest(table: Array) -> Answers:
    return Answers(table, table.argmax(axis=1))


def assemble(experiment: Experiment, progress: Progress) -> Outcome:
    design, recipe = experiment.design, experiment.recipe
    failures = {
        name: error
        for fold, names in experiment.pieces()
        for name in names
        if fold.eighths == 8 and isinstance(error := experiment.result(fold, name), str)
    }
    finals: list[Joined] = []
    answers: dict[str, list[Answers]] = defaultdict(list)
    progress.step("Joining the models", len(design.tasks) * len(design.outer))
    with threadpool_limits(1):  # as in training, so that no sum depends on the number of cores
        for number, task in enumerate(design.tasks):
            for name in [*recipe.shown, MAJORITY]:
                answers[name].append(Answers.blank(len(design.texts), len(task.classes)))
            for outer in design.outer:
                joined = Joined(experiment, number, outer, failures)
                if outer == FINAL:
                    finals.append(joined)
                if outer != FINAL or not design.fold_count:
                    for name in answers.keys() & joined.held.keys():
                        for whole, part in zip(answers[name][number], joined.held[name], strict=True):
                            whole[design.held(outer)] = part  # type: ignore[index]
                progress.advance()
    if not (survivors := [name for name in recipe.shown if name not in failures]):
        raise Refusal("Every model failed. " + " ".join(f"{name}: {error}" for name, error in failures.items()))

    progress.step("Scoring")
    best, chosen_by = _choose(survivors, recipe.outline.use, finals)
    predictions = {name: [level.take(design.scored) for level in answers[name]] for name in [*survivors, MAJORITY]}
    baseline = recipe.outline.baseline if recipe.outline.baseline in survivors else MAJORITY
    report = score_predictions(design, predictions, best, MAJORITY if baseline == best else baseline)
    report["notes"] += design.rare_class_notes()
    report |= {"chosen_by": chosen_by, "failures": failures, "caveats": recipe.caveats(experiment.texts.context)}
    for number, final in enumerate(finals):
        if design.learnable(number):
            _add_training_facts(experiment, number, final, report)
        progress.check()
    parts = [_parts(experiment, number, final, best) if final.held else {} for number, final in enumerate(finals)]
    return Outcome(report, predictions, Predictor(design.tasks, parts))


def _choose(names: list[str], fixed: str, finals: list[Joined]) -> tuple[str, str]:
    if fixed in names or len(names) == 1:
        return fixed if fixed in names else names[0], "the recipe"
    scores = {name: sum(final.validation(name)["validation"] or 0 for final in finals) for name in names}
    return max(names, key=scores.__getitem__), "cross-validation on the training split"


def _add_training_facts(experiment: Experiment, number: int, final: Joined, report: dict[str, Any]) -> None:
    design = experiment.design
    held = design.held(FINAL)
    gold = design.gold[number][held]
    dev = (design.splits[held] == "dev") & (gold >= 0)
    for model in report["models"]:
        name = model["name"]
        model["levels"][number] |= final.validation(name) | {
            "dev": macro_f1(gold[dev], final.held[name].classes[dev]) if dev.any() else None,
            "members": final.fitted[name].members_ if name in final.fitted else [],
        }
    names = [name for name in experiment.recipe.families if name in final.inside]
    matrix: Any = (
        correlations([np.asarray(final.inside[name].probabilities) for name in names]) if len(names) > 1 else []
    )
    texts = experiment.texts.take(experiment.learned(number, FINAL))
    report["levels"][number] |= {
        "correlations": {"names": names, "matrix": [list(map(figure, row)) for row in matrix]},
        "curve": {"model": experiment.curve_model, "points": _curve(experiment, number)},
        "ngrams": telling_ngrams(texts, final.y, design.tasks[number].classes),
    }


def _curve(experiment: Experiment, task: int) -> list[dict[str, float]]:
    design, points = experiment.design, []
    for eighths in (*CURVE_EIGHTHS, 8):
        fold = Fold(task, experiment.curve_outer, WHOLE, eighths)
        fit, held = experiment.rows(fold)
        table, gold = experiment.result(fold, experiment.curve_model), design.gold[task][held]
        scored = np.isin(held, design.scored) & (gold >= 0)
        if not isinstance(table, str) and scored.any():
            points.append({"posts": len(fit), "macro_f1": macro_f1(gold[scored], table[scored].argmax(axis=1))})
    return points


def _parts(experiment: Experiment, task: int, final: Joined, name: str) -> dict[str, TextModel | Ensemble]:
    if name not in final.fitted:
        return {name: experiment.stored(task, name)}
    parts: dict[str, TextModel | Ensemble] = {}
    for member in final.fitted[name].members_:
        parts |= _parts(experiment, task, final, member)
    return parts | {name: final.fitted[name]}
