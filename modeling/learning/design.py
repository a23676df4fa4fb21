"""What is predicted, and which rows are learned from and scored."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from annotation.schemes.tree import Scheme, prefixes
from collection.sampling.plan import MODEL_ARMS
from modeling.learning.folds import draw_folds
from modeling.learning.ngrams import Array
from tiebreak.errors import Refusal

FEWEST_EXAMPLES = 3  # distinct training posts that a class needs
FALLBACK_FOLDS = 5
FINAL = -1  # the fold that learns from the training split, and yields the stored model


@dataclass
class Task:
    """One question for a classifier."""

    name: str
    classes: list[str]
    offensive: list[bool]
    class_of: dict[str, str]  # for each label that reaches this task

    def numbers(self, labels: Iterable[str]) -> Array:
        """Each label's class, or -1."""
        number_of = {label: self.classes.index(name) for label, name in self.class_of.items()}
        return np.array([number_of.get(label, -1) for label in labels], int)


def tasks_for(scheme: Scheme, target: str) -> list[Task]:
    def task(name: str, class_of: dict[str, str], classes: Iterable[str] = ()) -> Task:
        names = list(dict.fromkeys(classes or class_of.values()))
        harmless = {name for label, name in class_of.items() if not scheme.is_offensive(label)}
        return Task(name, names, [name not in harmless for name in names], class_of)

    if target == "flat":
        return [task("flat", {leaf: leaf for leaf in scheme.leaves})]
    if target == "grades" and scheme.derived:
        graded = {path: grade for path in scheme.answers if (grade := scheme.grade_of(path))}
        return [task(scheme.derived.name, graded, scheme.derived.grades)]
    if target == "binary":
        return [task("binary", _sides(scheme))]
    return [
        task(name, {path: prefixes(path)[depth] for path in scheme.answers if path.count("/") >= depth})
        for depth, name in enumerate(scheme.levels)
    ]


def _sides(scheme: Scheme) -> dict[str, str]:
    """Each side is named for the path that its labels share, if they share one."""
    sides: dict[str, str] = {}
    for offensive, fallback in ((False, "not offensive"), (True, "offensive")):
        leaves = [leaf for leaf in scheme.leaves if scheme.is_offensive(leaf) == offensive]
        others = {part for leaf in scheme.leaves if leaf not in leaves for part in prefixes(leaf)}
        own = [part for leaf in leaves for part in prefixes(leaf) if part not in others]
        shared = [part for part in own if own.count(part) == len(leaves)]
        sides |= dict.fromkeys(own, shared[-1] if shared else fallback)
    return sides


def choose_target(scheme: Scheme, asked: str, recipes: str) -> str:
    """The user's choice, else the recipe's, else the scheme's."""
    if asked == "grades" and not scheme.derived:
        raise Refusal("This scheme has no `derived` grades. Choose the target levels, flat or binary.")
    if recipes == "grades" and not scheme.derived:
        recipes = "flat"
    return asked or recipes or ("flat" if scheme.data.get("scored") == "flat" else "levels")


class Design:
    """Built from gold records, which have the fields of a snapshot's."""

    def __init__(self, records: Iterable[Mapping[str, Any]], tasks: list[Task], folds: int = 0, seed: int = 0) -> None:
        rows = list(records)
        self.posts, self.ids, self.texts, self.labels = (
            [row[key] for row in rows] for key in ("post", "id", "text", "label")
        )
        self.groups = np.array([row["group"] for row in rows], np.int64)
        self.splits, self.arms = (np.array([row[key] or "" for row in rows], str) for key in ("split", "arm"))
        self.tasks, self.seed = tasks, seed
        self.gold = [task.numbers(self.labels) for task in tasks]
        self.notes: list[str] = []
        self.training = self._training_rows(np.array([row["split_declared"] for row in rows], bool))
        self.fold_count = folds
        usable = self.gold[0] >= 0
        if not usable.all():
            self.notes.append(f"{(~usable).sum():,} posts were left out, because their label stops short of a class.")
        if not folds and not (usable & (self.splits == "test")).any():
            self.fold_count = FALLBACK_FOLDS
            self.notes.append(f"The snapshot has no test posts, so the scores come from {FALLBACK_FOLDS} folds.")
        if self.fold_count:
            self.folds = draw_folds(np.array(self.labels), self.groups, self.fold_count, seed)
            self.scored = np.flatnonzero(usable & ~np.isin(self.arms, MODEL_ARMS))  # they would flatter or harm it
            self.overlap = np.zeros(len(self.scored), bool)
        else:
            self.scored = np.flatnonzero(usable & (self.splits == "test"))
            self.overlap = np.isin(self.groups[self.scored], self.groups[self.training])
        self.outer = [FINAL, *(np.unique(self.folds).tolist() if self.fold_count else ())]

    def _training_rows(self, declared: Array) -> Array:
        """A copy of a dev or test post is learned from only if the splits of both were declared."""
        train, held = self.splits == "train", self.splits != "train"
        drawn_apart = np.isin(self.groups, self.groups[held & ~declared])
        copies = train & (drawn_apart | (~declared & np.isin(self.groups, self.groups[held])))
        if copies.any():
            self.notes.append(f"{copies.sum():,} training posts were left out, as copies of dev or test posts.")
        return np.flatnonzero(train & ~copies)

    def held(self, outer: int) -> Array:
        """Also the rows that do not reach a level are predicted there, for the score of the whole path."""
        return np.flatnonzero(self.splits != "train" if outer == FINAL else self.folds == outer)

    def learned(self, task: int, outer: int = FINAL) -> Array:
        """The rows that a model of this task and fold may see."""
        rows = self.training if outer == FINAL else np.flatnonzero(self.folds != outer)
        common = np.flatnonzero(self.examples(task, rows) >= FEWEST_EXAMPLES)
        return np.asarray(rows[np.isin(self.gold[task][rows], common)])

    def examples(self, task: int, rows: Array) -> Array:
        """How many distinct posts each class has among these rows."""
        gold, groups = self.gold[task][rows], self.groups[rows]
        return np.array([len(np.unique(groups[gold == number])) for number in range(len(self.tasks[task].classes))])

    def learnable(self, task: int) -> bool:
        return bool((self.examples(task, self.training) >= FEWEST_EXAMPLES).sum() >= 2)

    def scorable(self, task: int) -> bool:
        """A level with a single class would score a perfect 1, which says nothing."""
        return len(np.unique(self.gold[task][self.gold[task] >= 0])) > 1

    def require_learnable(self) -> None:
        if not any(map(self.learnable, range(len(self.tasks)))):
            counts = zip(self.tasks[0].classes, self.examples(0, self.training), strict=True)
            raise Refusal(
                f"Training needs two classes with at least {FEWEST_EXAMPLES} different posts each in the training "
                f"split. It has {', '.join(f'{name}: {count}' for name, count in counts)}. Label more posts."
            )

    def rare_class_notes(self) -> list[str]:
        notes = []
        for number, task in enumerate(self.tasks):
            counts = zip(task.classes, self.examples(number, self.training), strict=True)
            present = {task.classes[each] for each in np.unique(self.gold[number]) if each >= 0}
            rare = [f"{name} ({count})" for name, count in counts if count < FEWEST_EXAMPLES and name in present]
            if not self.learnable(number):
                notes.append(
                    f"Level {task.name} was not learned: fewer than two of its classes have enough training posts."
                )
            elif rare:
                notes.append(
                    f"Set aside for having fewer than {FEWEST_EXAMPLES} training posts, and so never predicted, though "
                    f"still scored: {', '.join(rare)}."
                )
        return notes
