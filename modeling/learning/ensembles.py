"""Rules that join models. They learn from the members' out-of-fold probabilities on training rows, and nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, Self

import numpy as np
from scipy import optimize, sparse, special

from modeling.learning.learners import Linear
from modeling.learning.metrics import confusion, f1_scores, macro_f1
from modeling.learning.ngrams import Array, positions

Opinions = Mapping[str, Array]  # each member's probabilities
Rule = Literal["hard", "weighted", "soft", "stack", "blend"]

# Penalties of the blend: on members' weights for differing, and on letting one class's score sway another's.
EVENNESS, CROSS_TALK = 100, 500
COPY_PRIOR = 0.5  # the blend's own opinion counts as this many labelled copies of a post


@dataclass(eq=False)
class Ensemble:
    rule: Rule
    families: dict[str, str]  # of each model that may become a member
    top: int = 0  # keep only so many, the best by macro-F1
    least_correlated: bool = False  # keep only the least correlated pair of each family
    best_of_each_family: bool = False

    def fit(self, opinions: Opinions, y: Array, keys: Array) -> Self:
        """`keys` are hashes of the texts. A model that is missing from `opinions` has failed, and is passed over."""
        scores = {name: macro_f1(y, opinions[name].argmax(axis=1)) for name in self.families if name in opinions}
        self.members_ = sorted(scores, key=lambda name: -scores[name])[: self.top or None]
        if self.best_of_each_family:
            self.members_ = list({self.families[name]: name for name in reversed(self.members_)}.values())
        if self.least_correlated:
            self.members_ = self._least_correlated(opinions)
        self.weights_ = np.array([scores[name] + 1e-9 if self.rule == "weighted" else 1 for name in self.members_])
        stacked = self._stacked(opinions)
        self.classes_ = np.unique(y)
        self.svm_: Linear | None = None
        self.blend_: Blend | None = None
        if self.rule == "stack" and len(self.classes_) > 1:
            self.svm_ = Linear("svm", class_weight="balanced").fit(stacked.reshape(len(y), -1), y)
        elif self.rule == "blend" and len(self.classes_) > 1:
            self.blend_ = Blend().fit(stacked[:, self.classes_], np.searchsorted(self.classes_, y), keys)
        return self

    def _stacked(self, opinions: Opinions) -> Array:
        return np.stack([opinions[name] for name in self.members_], axis=2).astype(float)  # row, class, member

    def _least_correlated(self, opinions: Opinions) -> list[str]:
        matrix = correlations([opinions[name] for name in self.members_])

        def likeness(pair: tuple[int, int]) -> tuple[bool, float]:
            value = matrix[pair]
            return not value >= 0, abs(np.nan_to_num(value, nan=1))  # a negative or undefined one is the last resort

        chosen: list[int] = []
        for family in dict.fromkeys(self.families[name] for name in self.members_):
            relatives = [number for number, name in enumerate(self.members_) if self.families[name] == family]
            chosen += min(combinations(relatives, 2), key=likeness) if len(relatives) > 1 else relatives
        return [self.members_[number] for number in chosen]

    def join(self, opinions: Opinions, keys: Array) -> tuple[Array, Array]:
        """Probabilities, and the class decided on."""
        stacked = self._stacked(opinions)
        table = np.zeros(stacked.shape[:2], np.float32)
        if self.blend_:
            table[:, self.classes_] = probabilities = self.blend_.predict_proba(stacked[:, self.classes_], keys)
            return table, self.classes_[self.blend_.decide(probabilities)]
        if self.svm_ and len(table):
            table[:, self.classes_] = self.svm_.predict_proba(stacked.reshape(len(table), -1))
        elif self.rule in ("hard", "weighted"):
            votes = np.arange(table.shape[1])[:, None] == stacked.argmax(axis=1)[:, None, :]
            table[:] = (0.999 * votes + 0.001 * stacked) @ self.weights_ / self.weights_.sum()  # confidence breaks ties
        else:
            table[:] = stacked.mean(axis=2)
        return table, table.argmax(axis=1)


def correlations(opinions: list[Array]) -> Array:
    """Pearson's r between models' probabilities, each class centred by itself. NaN for a model that never varies."""
    centred = np.array([(table - table.mean(axis=0, dtype=float)).ravel() for table in opinions])
    lengths = np.linalg.norm(centred, axis=1)
    centred /= np.where(lengths > 1e-6, lengths, np.nan)[:, None]
    matrix: Array = centred @ centred.T
    return matrix


class Blend:
    """A weighted sum of log-probabilities, fitted by likelihood, which calibrates it. It decides for macro-F1.

    One weight for each member, where a free regression would have one for each pair of classes too, suits rare classes.
    """

    def fit(self, stacked: Array, y: Array, keys: Array) -> Self:
        _, classes, members = stacked.shape
        logs = _centred_logs(stacked)
        self.mean_ = logs.mean(axis=0)
        self.scale_ = np.maximum((logs - self.mean_).std(axis=(0, 1)), 0.05)
        inputs, truth = (logs - self.mean_) / self.scale_, np.eye(classes)[y]

        def loss(values: Array) -> tuple[float, Array]:
            logs = special.log_softmax(self._scores(inputs, values), axis=1)
            errors = np.exp(logs) - truth
            uneven, cross = values[:members] - values[:members].mean(), values[members + classes :]
            slopes = (
                errors.ravel() @ inputs.reshape(-1, members) + EVENNESS * uneven + values[:members],
                errors.sum(axis=0),
                (inputs.reshape(len(y), -1).T @ errors).ravel() + CROSS_TALK * cross,
            )
            penalty = EVENNESS * uneven @ uneven + values[:members] @ values[:members] + CROSS_TALK * cross @ cross
            return penalty / 2 - (logs * truth).sum(), np.concatenate(slopes)

        start = np.zeros(members + classes + members * classes**2)
        bounds = [(0, None)] * members + [(None, None)] * (len(start) - members)
        self.values_ = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7).x
        self._set_thresholds(special.softmax(self._scores(inputs, self.values_), axis=1), y)
        self.keys_, rows = np.unique(keys, return_inverse=True)
        self.copies_ = sparse.coo_matrix((np.ones(len(y), np.float32), (rows, y))).toarray()
        return self

    def _scores(self, inputs: Array, values: Array) -> Array:
        rows, classes, members = inputs.shape
        cross = inputs.reshape(rows, classes * members) @ values[members + classes :].reshape(-1, classes)
        scores: Array = inputs @ values[:members] + values[members : members + classes] + cross
        return scores

    def _set_thresholds(self, probabilities: Array, y: Array) -> None:
        """Naming class k adds (p - F/2) / (true + named) to its F1. Iterating that is steadier than a search."""
        true = np.bincount(y)
        self.thresholds_, self.sizes_ = np.full(len(true), 0.25), 2.0 * true
        for _ in range(20):
            matrix = confusion(y, self.decide(probabilities), len(true))
            self.thresholds_ = (self.thresholds_ + f1_scores(matrix) / 2) / 2
            self.sizes_ = (self.sizes_ + true + matrix.sum(axis=0)[: len(true)]) / 2

    def predict_proba(self, stacked: Array, keys: Array) -> Array:
        """A post that training held word for word leans towards the labels that it had there."""
        scores = self._scores((_centred_logs(stacked) - self.mean_) / self.scale_, self.values_)
        rows = positions(self.keys_, keys)
        evidence = COPY_PRIOR * special.softmax(scores, axis=1) + self.copies_[rows] * (rows >= 0)[:, None]
        return np.asarray(evidence / evidence.sum(axis=1, keepdims=True))

    def decide(self, probabilities: Array) -> Array:
        return np.asarray(((probabilities - self.thresholds_) / self.sizes_).argmax(axis=1))


def _centred_logs(stacked: Array) -> Array:
    logs = np.log(stacked.clip(1e-7))
    return np.asarray(logs - logs.mean(axis=1, keepdims=True))
