"""One text classifier: feature sets, balancing, selection and a learner, each fitted on the training rows alone."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from joblib import parallel_config
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.class_weight import compute_sample_weight
from xxhash import xxh3_64_hexdigest
lazy from imblearn.over_sampling import SMOTE

from modeling.learning.features import FeatureSet
from modeling.learning.learners import TREES, Linear, dense_if_small
from modeling.learning.ngrams import Array
from modeling.learning.rewriting import Speller, augment
from modeling.learning.texts import Context, Texts

Balance = Literal["none", "weights", "smote", "eda"]
THREADED_ROWS = 1000


@dataclass(eq=False)
class TextModel(ClassifierMixin, BaseEstimator):
    """Takes strings or `Texts`. Models that are given the same `Texts` share every step that they have in common."""

    learner: Any
    features: tuple[FeatureSet, ...] = ()
    balance: Balance = "none"
    select: float = 0.0  # the C of an L1 logistic regression that picks the features
    spelling: bool = False
    seed: int = 0

    def fit(self, X: Texts | Iterable[str], y: Any) -> Self:
        texts = Texts.of(X)
        self.classes_, y = np.unique(y, return_inverse=True)
        self.shares_ = np.bincount(y) / len(y)
        self.learner_: Any = None
        self.speller_: Speller | None = None
        self.columns_: Array | None = None
        self.features_: list[FeatureSet] = []
        if len(self.classes_) < 2:
            return self
        if self.spelling:
            self.speller_ = texts.shared("speller", partial(Speller, texts))
            texts = self._corrected(texts)
        if self.balance == "eda":
            texts, y = texts.shared(("eda", self.seed, y.tobytes()), partial(augment, texts, y, self.seed))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            if getattr(self.learner, "reads_texts", False):
                self._fit_learner(texts, y)
            elif (matrix := self._fit_features(texts, y)).nnz:
                if self.balance == "smote":
                    key = "smote", self.seed, self.select, *(features.mark_ for features in self.features_)
                    matrix, y = texts.shared(key, partial(_smote, matrix, y, self.seed))
                self._fit_learner(matrix, y)
        return self

    def around(self, learner: Any) -> Self:
        """Take a learner that reads texts and was fitted elsewhere, in place of `fit`."""
        self.learner_, self.classes_, self.speller_ = learner, learner.classes_, None
        self.shares_ = np.zeros(len(self.classes_))
        return self

    def _corrected(self, texts: Texts) -> Texts:
        return texts.shared(self.speller_.dictionary, partial(self.speller_.correct, texts)) if self.speller_ else texts

    def _fit_features(self, texts: Texts, y: Array) -> sparse.csr_matrix:
        def fitted(features: FeatureSet) -> tuple[FeatureSet, sparse.csr_matrix]:
            copy = self._seeded(features)
            # The mark tells which stored models can share a transform: same settings, fitted on the same rows.
            seen = "\n".join([copy.identity(), *texts.strings()]).encode(errors="replace")
            copy.mark_ = xxh3_64_hexdigest(seen + y.tobytes())
            return copy, copy.fit_transform(texts, y)

        parts = [
            texts.shared((features.identity(), self.seed, y.tobytes()), partial(fitted, features))
            for features in self.features
        ]
        self.features_ = [features for features, _ in parts]
        matrix = sparse.hstack([part for _, part in parts], "csr")
        if self.select and matrix.nnz:
            sieve = Linear("logistic", self.select, "l1", class_weight="balanced", random_state=self.seed)
            if len(kept := np.flatnonzero(sieve.fit(matrix, y).coef_.any(axis=0))):
                self.columns_ = kept
                return matrix[:, kept]
        return matrix

    def _seeded(self, part: Any) -> Any:
        seeds = {name: self.seed for name in ("seed", "random_state") if name in part.get_params()}
        return clone(part).set_params(**seeds)

    def _fit_learner(self, X: Any, y: Array) -> None:
        learner, extra = self._seeded(self.learner), {}
        if self.balance == "weights" and "class_weight" in learner.get_params():
            learner.set_params(class_weight="balanced")
        elif self.balance == "weights":
            extra["sample_weight"] = compute_sample_weight("balanced", y)
        # A forest grows the same trees on any number of cores. Threads cost more than they save on a small one.
        with parallel_config("threading", n_jobs=-1 if len(y) > THREADED_ROWS else 1):
            self.learner_ = learner.fit(dense_if_small(X) if isinstance(learner, TREES) else X, y, **extra)

    def predict_proba(self, X: Texts | Iterable[str]) -> Array:
        texts = self._corrected(Texts.of(X))
        if self.learner_ is None or not len(texts):  # there was one class, or no feature
            return np.tile(self.shares_, (len(texts), 1))
        if getattr(self.learner_, "reads_texts", False):
            return np.asarray(self.learner_.predict_proba(texts))
        parts = [texts.shared(part.mark_, partial(part.transform, texts)) for part in self.features_]
        matrix = sparse.hstack(parts, "csr")
        return np.asarray(self.learner_.predict_proba(matrix if self.columns_ is None else matrix[:, self.columns_]))

    def predict(self, X: Texts | Iterable[str]) -> Array:
        labels: Array = self.classes_[self.predict_proba(X).argmax(axis=1)]
        return labels

    def probabilities(self, texts: Texts, classes: int) -> Array:
        """For labels numbered from 0: a column for every class, also for one that training did not hold."""
        table = np.zeros((len(texts), classes), np.float32)
        table[:, self.classes_] = self.predict_proba(texts)
        return table

    def caveats(self, context: Context) -> list[str]:
        found = [part.caveat(context) for part in (self.learner, *self.features) if hasattr(part, "caveat")]
        found += [caveat for features in self.features for caveat in features.profile.caveats(context.language)]
        if self.balance == "eda" and not context.thesaurus:
            found.append("Neighbouring words in the training text stood in for a thesaurus.")
        return [caveat for caveat in found if caveat]


def _smote(matrix: sparse.csr_matrix, y: Array, seed: int) -> tuple[sparse.csr_matrix, Array]:
    sizes = np.bincount(y)
    grown = np.flatnonzero((sizes > 1) & (sizes < sizes.max()))  # a lone example has no neighbour to lean towards
    if not len(grown):
        return matrix, y
    targets = dict.fromkeys(grown.tolist(), int(sizes.max()))
    smote = SMOTE(sampling_strategy=targets, k_neighbors=min(5, int(sizes[grown].min()) - 1), random_state=seed)
    matrix, y = smote.fit_resample(matrix, y)
    return matrix, y
