"""The stored model, and how the answers of several levels become one label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from collection.text.normalise import text_hash
from modeling.learning.design import Task
from modeling.learning.ensembles import Ensemble
from modeling.learning.model import TextModel
from modeling.learning.ngrams import Array
from modeling.learning.texts import Context, Texts


class Answers(NamedTuple):
    """What a model says at one level. Where it has nothing to say, the class is -1 and the probabilities are 0."""

    probabilities: Array | None
    classes: Array

    def take(self, rows: Array) -> Answers:
        return Answers(None if self.probabilities is None else self.probabilities[rows], self.classes[rows])

    @classmethod
    def blank(cls, rows: int, classes: int) -> Answers:
        return cls(np.zeros((rows, classes), np.float32), np.full(rows, -1))


class Prediction(NamedTuple):
    label: str
    confidence: float  # the probability of that label
    probabilities: dict[str, float]  # of each label that the model can give
    offensive: bool


def copy_keys(texts: Texts) -> Array:
    keys: Array = texts.per_text("copy keys", lambda: np.array([text_hash(text) for text in texts.corpus], np.int64))
    return keys


@dataclass
class Predictor:
    """For each task, the parts that lead to the chosen model, which comes last. No parts if nothing was learned."""

    tasks: list[Task]
    parts: list[dict[str, TextModel | Ensemble]]

    def answers(self, texts: Texts) -> list[Answers]:
        levels = []
        for task, parts in zip(self.tasks, self.parts, strict=True):
            opinions: dict[str, Array] = {}
            answers = Answers.blank(len(texts), len(task.classes))
            for name, part in parts.items():
                if isinstance(part, Ensemble):
                    opinions[name], classes = part.join(opinions, copy_keys(texts))
                else:
                    opinions[name] = part.probabilities(texts, len(task.classes))
                    classes = opinions[name].argmax(axis=1)
                answers = Answers(opinions[name], classes)
            levels.append(answers)
        return levels

    def predict(self, strings: Sequence[str], context: Context) -> list[Prediction]:
        if not strings:
            return []
        levels = self.answers(Texts(strings, context))
        chances = path_probabilities(self.tasks, levels)
        offensive = {name: flag for task in self.tasks for name, flag in zip(task.classes, task.offensive, strict=True)}
        rows = (dict(zip(chances, row, strict=True)) for row in np.array(list(chances.values())).T.round(6).tolist())
        return [
            Prediction(label, row.get(label, 0.0), row, offensive[label])
            for label, row in zip(whole_paths(self.tasks, levels), rows, strict=True)
        ]


def _children(task: Task, parent: str) -> list[int]:
    return [number for number, name in enumerate(task.classes) if name.rpartition("/")[0] == parent]


def whole_paths(tasks: list[Task], levels: list[Answers]) -> list[str]:
    """From the top down. A level's answer counts if it continues the path, and else its likeliest answer that does."""
    paths = np.array([*tasks[0].classes, ""], object)[levels[0].classes]
    for task, answers in zip(tasks[1:], levels[1:], strict=True):
        for parent in set(paths):
            if children := _children(task, parent):
                rows = np.flatnonzero(paths == parent)
                chosen = np.where(np.isin(answers.classes[rows], children), answers.classes[rows], -1)
                if answers.probabilities is not None:
                    among = answers.probabilities[rows][:, children]
                    chosen = np.where((chosen < 0) & among.any(axis=1), np.take(children, among.argmax(axis=1)), chosen)
                paths[rows] = np.array([*task.classes, parent], object)[chosen]
    return list(paths)


def path_probabilities(tasks: list[Task], levels: list[Answers]) -> dict[str, Array]:
    """Each path's probability is shared out among its continuations, so the deepest paths sum to 1."""
    tables = [np.asarray(answers.probabilities, float) for answers in levels]
    chances = dict(zip(tasks[0].classes, tables[0].T, strict=True))
    for task, table in zip(tasks[1:], tables[1:], strict=True):
        for parent in list(chances):
            if (children := _children(task, parent)) and table[:, children].any():
                among, whole = table[:, children] + 1e-12, chances.pop(parent)
                shares = among / among.sum(axis=1, keepdims=True)
                chances |= {task.classes[child]: whole * share for child, share in zip(children, shares.T, strict=True)}
    return chances
