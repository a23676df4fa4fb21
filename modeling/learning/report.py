"""Scoring predictions against a design's gold labels, whoever made them."""

from typing import Any

import numpy as np

from modeling.learning.design import Design
from modeling.learning.features import Ngrams
from modeling.learning.learners import Linear
from modeling.learning.metrics import details, headline, macro_f1, paired_test
from modeling.learning.ngrams import Array, Symbols
from modeling.learning.predictor import Answers, whole_paths
from modeling.learning.profiles import Profile
from modeling.learning.texts import Texts

Predictions = dict[str, list[Answers]]  # for each model and task, on the scored rows

MISTAKES = 25
NGRAMS = 15
NGRAM_POSTS = 3  # an n-gram from fewer posts would quote someone


def score_predictions(design: Design, predictions: Predictions, best: str, baseline: str | None) -> dict[str, Any]:
    levels = []
    for number, task in enumerate(design.tasks):
        rows, gold, groups = _reaching(design, number)
        ours = predictions[best][number].take(rows)
        against = None
        if baseline and len(rows):
            theirs = predictions[baseline][number].classes[rows]
            against = paired_test(gold, ours.classes, theirs, groups, len(task.classes))
        levels.append(
            {
                "name": task.name,
                "classes": task.classes,
                "items": len(rows),
                "against_baseline": against,
                "mistakes": _mistakes(design, number, design.scored[rows], ours),
            }
        )
    return {
        "best": best,
        "baseline": baseline,
        "folds": design.fold_count,
        "training_posts": len(design.training),
        "scored_posts": len(design.scored),
        "overlap": int(design.overlap.sum()),
        "notes": list(design.notes),
        "levels": levels,
        "models": [
            {
                "name": name,
                "levels": [_score_level(design, number, each) for number, each in enumerate(answers)],
                "whole_path": _score_whole_path(design, answers),
            }
            for name, answers in predictions.items()
        ],
    }


def _reaching(design: Design, task: int) -> tuple[Array, Array, Array]:
    """Of the scored rows, those whose gold label reaches the task: their places, classes and groups."""
    gold = design.gold[task][design.scored]
    rows = np.flatnonzero((gold >= 0) & design.scorable(task))
    return rows, gold[rows], design.groups[design.scored][rows]


def _score_level(design: Design, number: int, answers: Answers) -> dict[str, Any]:
    task = design.tasks[number]
    rows, gold, groups = _reaching(design, number)
    probabilities, predicted = answers.take(rows)

    def among(chosen: Array) -> dict[str, Any]:
        return headline(gold[chosen], predicted[chosen], groups[chosen], len(task.classes))

    arms, overlap = design.arms[design.scored][rows], design.overlap[rows]
    folds = design.folds[design.scored][rows] if design.fold_count else np.zeros(0)
    return {
        "name": task.name,
        **headline(gold, predicted, groups, len(task.classes)),
        **details(gold, predicted, probabilities, task.classes),
        "without_overlap": among(~overlap) if overlap.any() else None,
        "arms": {str(arm) or "imported": among(arms == arm) for arm in np.unique(arms)},
        "folds": [macro_f1(gold[folds == fold], predicted[folds == fold]) for fold in np.unique(folds)],
    }


def _score_whole_path(design: Design, answers: list[Answers]) -> dict[str, Any] | None:
    """Mistakes at one level carry down, as they do in use. Only posts with a whole gold label count."""
    if len(design.tasks) == 1:
        return None
    paths = [name for task in design.tasks for name in task.classes]
    parents = {path.rpartition("/")[0] for path in paths}
    leaves = {path: number for number, path in enumerate(path for path in paths if path not in parents)}
    gold = np.array([leaves.get(design.labels[row], -1) for row in design.scored])
    predicted = np.array([leaves.get(path, -1) for path in whole_paths(design.tasks, answers)])
    whole = gold >= 0
    if len(np.unique(gold[whole])) < 2:
        whole[:] = False
    return headline(gold[whole], predicted[whole], design.groups[design.scored][whole], len(leaves))


def _mistakes(design: Design, number: int, rows: Array, answers: Answers) -> list[dict[str, Any]]:
    if answers.probabilities is None:
        return []
    names, gold = design.tasks[number].classes, design.gold[number][rows]
    wrong = np.flatnonzero((answers.classes != gold) & (answers.classes >= 0))
    confidence = answers.probabilities[wrong, answers.classes[wrong]]
    return [
        {
            "post": design.posts[rows[wrong[place]]],
            "id": design.ids[rows[wrong[place]]],
            "gold": names[gold[wrong[place]]],
            "predicted": names[answers.classes[wrong[place]]],
            "confidence": float(confidence[place]),
        }
        for place in np.argsort(-confidence, kind="stable")[:MISTAKES]
    ]


def telling_ngrams(texts: Texts, y: Array, classes: list[str]) -> dict[str, list[str]]:
    """The heaviest word n-grams of a plain linear model, which reads alike whatever the recipe's own models are."""
    features = Ngrams(Profile(), "word", 1, 2, min_df=NGRAM_POSTS)
    matrix = features.fit_transform(texts)
    if not matrix.nnz:
        return {}
    model = Linear("logistic", class_weight="balanced").fit(matrix, y)
    weights = np.r_[-model.coef_, model.coef_] if len(model.classes_) == 2 else model.coef_
    tops = [features.keys_[[each for each in np.argsort(-row)[:NGRAMS] if row[each] > 0]] for row in weights]
    words = Symbols.words(texts.tokens(features.profile)).spell(np.concatenate(tops), 1, 2)
    return {classes[label]: [words[int(key)] for key in keys] for label, keys in zip(model.classes_, tops, strict=True)}
