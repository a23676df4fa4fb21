"""How far models that have not seen a label disbelieve it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse, special
from threadpoolctl import threadpool_limits

from modeling.learning.features import Ngrams
from modeling.learning.folds import draw_folds
from modeling.learning.learners import Linear, WordPool
from modeling.learning.ngrams import Array
from modeling.learning.texts import Texts

FOLDS = 5
FEWEST = 5  # labels of an answer, for models to judge it
DISBELIEVED = 0.3  # of the mean belief in an answer's labels
RARITY = 0.5  # how much of an answer's rarity is forgiven, so that the rarest answer does not fill the ranking


def questions(labels: Sequence[str]) -> list[str]:
    """Each path that some label goes on from. The root is the empty one."""
    paths = [label.split("/") for label in set(labels)]
    return sorted({"".join(f"{code}/" for code in path[:depth]) for path in paths for depth in range(len(path))})


def doubt_labels(
    texts: Texts, labels: Sequence[str], learnable: Array, advance: Callable[[], Any] = lambda: None
) -> tuple[Array, list[str]]:
    """For each label, the greatest doubt about any of its answers, from 0 to 1, and the likelier answer there.

    Only the `learnable` rows are learnt from. `advance` is called `2 * FOLDS` times for each question.
    """
    doubts, likelier = np.zeros(len(labels)), np.full(len(labels), "", object)
    for question in questions(labels):
        rows = np.flatnonzero([label.startswith(question) for label in labels])
        given = np.array([question + labels[row][len(question) :].partition("/")[0] for row in rows.tolist()])
        answers, counts = np.unique(given[learnable[rows]], return_counts=True)
        answers = answers[counts >= FEWEST]
        if len(answers) < 2:
            continue
        rows, given = rows[np.isin(given, answers)], np.searchsorted(answers, given[np.isin(given, answers)])
        with threadpool_limits(1):  # on sums this short, threads mostly wait for each other
            beliefs = _beliefs(texts.take(rows), given, learnable[rows], advance)
        own = beliefs[np.arange(len(rows)), given]
        doubt, disputed = 1 - own, own < beliefs.max(axis=1)
        greater = doubt > doubts[rows]
        doubts[rows[greater]] = doubt[greater]
        likelier[rows[greater]] = np.where(disputed, answers[beliefs.argmax(axis=1)], "")[greater]
    return doubts, likelier.tolist()


def _beliefs(texts: Texts, given: Array, learnable: Array, advance: Callable[[], Any]) -> Array:
    """Out of fold, twice: the second models do without the labels that the first disbelieved."""
    folds, seen = draw_folds(given, texts.groups, FOLDS, 0), texts.take(np.flatnonzero(learnable))
    sets = Ngrams(high=2), Ngrams(unit="subword", low=2, high=5)
    features = sparse.hstack([each.fit(seen).transform(texts) for each in sets], "csr")
    sizes = np.bincount(given[learnable])

    def out_of_fold(kept: Array) -> Array:
        logs = np.zeros((len(given), len(sizes)))  # a fold that cannot be judged keeps even odds
        for fold in range(FOLDS):
            train, held = np.flatnonzero(kept & (folds != fold)), np.flatnonzero(folds == fold)
            if len(held) and features.shape[1] and len(np.unique(given[train])) == len(sizes):
                linear = Linear("logistic", C=3, bayes=2).fit(features[train], given[train])
                pool = WordPool(C=10, high=5, steps=25).fit(texts.take(train), given[train])
                both = linear.predict_proba(features[held]) * pool.predict_proba(texts.take(held))
                logs[held] = np.log(both.clip(1e-300)) / 2 - RARITY * np.log(sizes)
            advance()
        return np.asarray(special.softmax(logs, axis=1))

    own = out_of_fold(learnable)[np.arange(len(given)), given]
    usual = np.bincount(given[learnable], own[learnable]) / sizes
    return out_of_fold(learnable & (own >= DISBELIEVED * usual[given]))
