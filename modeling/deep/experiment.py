"""An experiment with deep models: they are watched, stop early on dev posts, and may learn all levels at once."""

from collections.abc import Callable, Iterator
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
from sklearn.base import clone

from modeling.deep.encoders import fetch, public_name, revision_of
from modeling.deep.extra import LIBRARIES, require_extra
from modeling.deep.parts import deep_parts, encoders_of, is_deep, is_shared
from modeling.deep.session import History, Session, in_session
from modeling.learning.design import FINAL
from modeling.learning.experiment import WHOLE, Experiment, Fold
from modeling.learning.ngrams import Array
from modeling.learning.storage import dump_arrays, load_model
from modeling.learning.texts import Texts
from tiebreak.progress import Progress
lazy from modeling.deep.engine.transformer import try_loading


class DeepExperiment(Experiment):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.on_step: Callable[[History], None] = lambda history: None
        self._stored_levels = cache(lambda name: load_model(self.shelf[self.place(Fold(0), name, "skops")]))

    def check_encoders(self, progress: Progress) -> dict[str, str]:
        """Download and load each one now, not an hour in. Returns the versions of all that deep models use."""
        if not is_deep(self.recipe):
            return {}
        require_extra()
        for name in (names := encoders_of(self.recipe)):
            progress.step(f"Fetching the encoder {name}")
            fetch(name, progress)
            try_loading(name)
        return {name: version(name) for name in LIBRARIES} | {public_name(name): revision_of(name) for name in names}

    def is_deep(self, names: list[str]) -> bool:
        return any(deep_parts(self.recipe.models[name]) for name in names)

    def covers_all_levels(self, fold: Fold, name: str) -> bool:
        """Each level has inner folds of its own, so only the fits that hold none out are shared."""
        return is_shared(self.recipe.models[name]) and fold.inner == WHOLE and len(self.design.tasks) > 1

    def pieces(self) -> Iterator[tuple[Fold, list[str]]]:
        for fold, names in super().pieces():
            for_learning_curve = fold.eighths < 8 and self.is_deep(names)  # it would nearly double the time
            if not for_learning_curve and not (fold.task and self.covers_all_levels(fold, names[0])):
                yield fold, names

    def train(self, fold: Fold, names: list[str], progress: Progress) -> None:
        with in_session(Session(progress, self._dev(fold, names[0]), self.on_step)):
            super().train(fold, names, progress)

    def _dev(self, fold: Fold, name: str) -> tuple[Texts, Array] | None:
        """For the stored model: the dev posts that are no copy of a training or test post."""
        design = self.design
        if fold != Fold(fold.task) or not self.is_deep([name]) or self.recipe.models[name].spelling:
            return None
        dev = design.splits == "dev"
        dev &= ~np.isin(design.groups, design.groups[np.r_[design.training, np.flatnonzero(design.splits == "test")]])
        if self.covers_all_levels(fold, name):
            rows = np.flatnonzero(dev & (design.gold[0] >= 0))
            return self.texts.take(rows), np.column_stack(design.gold)[rows]
        gold = design.gold[fold.task]
        classes = np.unique(gold[self.learned(fold.task, FINAL)])
        rows = np.flatnonzero(dev & np.isin(gold, classes))
        return self.texts.take(rows), np.searchsorted(classes, gold[rows])[:, None]

    def fitted(self, fold: Fold, name: str, fit: Texts, held: Texts) -> tuple[Any, Array]:
        if not self.covers_all_levels(fold, name):
            return super().fitted(fold, name, fit, held)
        labels = np.full((len(self.design.texts), len(self.design.tasks)), -1)
        levels = [level for level in range(labels.shape[1]) if len(self.learned(level, fold.outer))]
        for level in levels:
            rows = self.learned(level, fold.outer)
            labels[rows, level] = self.design.gold[level][rows]
        template = self.recipe.models[name]
        learner = clone(template.learner).set_params(seed=template.seed)
        if template.balance == "weights":
            learner.set_params(class_weight="balanced")
        learner.fit(fit, labels[fit.rows])
        models = [clone(template).around(learner.at_level(level)) for level in levels]
        tables = [
            model.probabilities(held, len(task.classes)) for model, task in zip(models, self.design.tasks, strict=False)
        ]
        for level in levels[1:]:
            self.shelf[self.place(fold._replace(task=level), name, "npz")] = dump_arrays(
                {"probabilities": tables[level]}
            )
        return models, tables[0]

    def stored(self, task: int, name: str) -> Any:
        if not self.covers_all_levels(Fold(task), name):
            return super().stored(task, name)
        return self._stored_levels(name)[task]
