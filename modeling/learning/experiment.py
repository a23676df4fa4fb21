"""A recipe on a design, cut into pieces that any worker can train in any order."""

import logging
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from modeling.learning.design import FINAL, Design
from modeling.learning.folds import draw_folds
from modeling.learning.ngrams import Array
from modeling.learning.recipe import Recipe
from modeling.learning.storage import Shelf, dump_arrays, dump_model, load_arrays, load_model
from modeling.learning.texts import Context, Texts
from tiebreak.errors import Refusal
from tiebreak.outages import outage_of
from tiebreak.progress import Progress

log = logging.getLogger(__name__)

WHOLE = -1  # no inner fold is held out
CURVE_EIGHTHS = (1, 2, 4)


class Fold(NamedTuple):
    task: int
    outer: int = FINAL
    inner: int = WHOLE
    eighths: int = 8  # of the training rows, for the learning curve


class Experiment:
    def __init__(self, design: Design, recipe: Recipe, context: Context, shelf: Shelf) -> None:
        self.design, self.recipe, self.shelf = design, recipe, shelf
        self.texts = Texts(design.texts, context, design.groups)
        self.learned = cache(design.learned)
        self.deal = cache(self._deal)
        self.curve_model = next(iter(recipe.models))
        self.curve_outer = design.outer[-1]

    def _deal(self, task: int, outer: int, count: int) -> Array:
        rows = self.learned(task, outer)
        return draw_folds(self.design.gold[task][rows], self.design.groups[rows], count, self.design.seed)

    def inner_folds(self, task: int, outer: int) -> Array:
        """Each learned row's inner fold. Empty where nothing is chosen or joined, which spares the work."""
        needed = self.recipe.ensembles or (outer == FINAL and len(self.recipe.models) > 1)
        return self.deal(task, outer, self.recipe.outline.inner_folds) if needed else np.zeros(0, int)

    def rows(self, fold: Fold) -> tuple[Array, Array]:
        """The rows to fit on, and those to predict."""
        rows = self.learned(fold.task, fold.outer)
        if fold.inner != WHOLE:
            held = self.inner_folds(fold.task, fold.outer) == fold.inner
            return rows[~held], rows[held]
        if fold.eighths < 8:
            rows = rows[self.deal(fold.task, fold.outer, 8) < fold.eighths]
        return rows, self.design.held(fold.outer)

    def pieces(self) -> Iterator[tuple[Fold, list[str]]]:
        bundles = self.recipe.bundles()
        for task in range(len(self.design.tasks)):
            for outer in self.design.outer:
                if len(self.learned(task, outer)):
                    for inner in [WHOLE, *np.unique(self.inner_folds(task, outer)).tolist()]:
                        yield from ((Fold(task, outer, inner), names) for names in bundles)
            if self.design.learnable(task) and len(self.learned(task, self.curve_outer)):
                yield from ((Fold(task, self.curve_outer, WHOLE, size), [self.curve_model]) for size in CURVE_EIGHTHS)

    def pending(self) -> list[tuple[Fold, list[str]]]:
        pieces = ((fold, self._unfinished(fold, names)) for fold, names in self.pieces())
        return [(fold, names) for fold, names in pieces if names]

    def _unfinished(self, fold: Fold, names: list[str]) -> list[str]:
        return [name for name in names if self.place(fold, name, "npz") not in self.shelf]

    def place(self, fold: Fold, name: str, extension: str) -> str:
        return "_".join(map(str, (*fold, list(self.recipe.models).index(name)))) + f".{extension}"

    def train(self, fold: Fold, names: list[str], progress: Progress) -> None:
        """Each model's result is shelved as soon as it is ready, and a failure is a result too."""
        fit_rows, held_rows = self.rows(fold)
        fit, held = self.texts.take(fit_rows), self.texts.take(held_rows)
        for name in self._unfinished(fold, names):
            progress.step(f"Training {name}")
            try:
                with threadpool_limits(1):  # sums come out the same on any number of cores
                    model, probabilities = self.fitted(fold, name, fit, held)
                result = {"probabilities": probabilities}
                if not np.isfinite(probabilities).all():
                    raise Refusal("Its probabilities were not numbers.")
                if fold == Fold(fold.task):
                    self.shelf[self.place(fold, name, "skops")] = dump_model(model)
            except Exception as error:
                if outage_of(error):
                    raise  # no fault of the model's, so it must not drop out of the comparison
                log.exception("Model %s failed", name)
                known = isinstance(error, Refusal)  # other messages might quote a post
                result = {"error": np.array(str(error) if known else f"{type(error).__name__}; see the server's log.")}
            self.shelf[self.place(fold, name, "npz")] = dump_arrays(result)

    def fitted(self, fold: Fold, name: str, fit: Texts, held: Texts) -> tuple[Any, Array]:
        """What to store, and the probabilities of the held-out rows."""
        model = clone(self.recipe.models[name]).fit(fit, self.design.gold[fold.task][fit.rows])
        return model, model.probabilities(held, len(self.design.tasks[fold.task].classes))

    def stored(self, task: int, name: str) -> Any:
        return load_model(self.shelf[self.place(Fold(task), name, "skops")])

    def result(self, fold: Fold, name: str) -> Array | str:
        """The probabilities of the fold's held-out rows, or why there are none."""
        if (place := self.place(fold, name, "npz")) not in self.shelf:
            return "Its worker kept stopping, perhaps for lack of memory."
        arrays = load_arrays(self.shelf[place])
        return arrays["probabilities"] if "probabilities" in arrays else str(arrays["error"])
