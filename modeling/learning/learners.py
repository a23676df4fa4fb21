"""Learners by name. Each is a scikit-learn classifier with `predict_proba`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from scipy import optimize, sparse, special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import normalize
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from modeling.learning.ngrams import Array, Bags
from modeling.learning.profiles import Profile
from modeling.learning.texts import Texts

LARGEST_GRAM = 15_000  # rows; a kernel matrix of this size takes 1.8 GB
DENSE_CELLS = 30_000_000
BLOCK = 1000  # rows compared with the support vectors at a time
TREES = DecisionTreeClassifier, RandomForestClassifier, AdaBoostClassifier


class OneAgainstRest(ClassifierMixin, BaseEstimator):
    """A score for each class, or one score for two. Probabilities are the scores squashed, not calibrated."""

    sharpness = 1.0

    def _questions(self, y: Array) -> list[Array]:
        self.classes_ = np.unique(y)
        return [y == label for label in self.classes_[int(len(self.classes_) == 2) :]]

    def scores(self, X: Any) -> Array:
        raise NotImplementedError

    def predict_proba(self, X: Any) -> Array:
        scores = self.sharpness * self.scores(X)
        logs = special.log_expit(np.c_[-scores, scores] if len(self.classes_) == 2 else scores)
        probabilities: Array = special.softmax(logs, axis=1)
        return probabilities

    def predict(self, X: Any) -> Array:
        labels: Array = self.classes_[self.predict_proba(X).argmax(axis=1)]
        return labels

    def _weights(self, class_weight: str | None, answers: Array) -> dict[bool, float] | None:
        """As liblinear balances classes: with more than two, only the class in question is weighted."""
        if not class_weight:
            return None
        even = len(answers) / len(self.classes_)
        return {True: even / answers.sum(), False: even / (~answers).sum() if len(self.classes_) == 2 else 1}


def bayes_ratios(present: sparse.csr_matrix, answers: Array, smoothing: float) -> Array:
    """How far each feature leans either way, as naive Bayes sees it (Wang and Manning 2012)."""
    inside, outside = smoothing + present.T @ answers, smoothing + present.T @ ~answers
    ratios: Array = np.abs(np.log(inside / inside.sum() / (outside / outside.sum())))
    return ratios


def _scale_columns(X: sparse.csr_matrix, factors: Array) -> sparse.csr_matrix:
    return sparse.csr_matrix((X.data * factors[X.indices], X.indices, X.indptr), X.shape)


@dataclass(eq=False)
class Linear(OneAgainstRest):
    """A linear SVM or logistic regression. With `bayes`, a smoothing count, features are scaled by their ratios."""

    loss: Literal["svm", "logistic"] = "svm"
    C: float = 1.0
    penalty: Literal["l1", "l2"] = "l2"
    bayes: float = 0.0
    class_weight: str | None = None
    random_state: int = 0

    def fit(self, X: sparse.csr_matrix, y: Array) -> Self:
        self.sharpness = 3.0 if self.loss == "svm" else 1.0
        X = sparse.csr_matrix(X, dtype=float)
        present = X.sign() if self.bayes else None
        columns, intercepts = [], []
        for answers in self._questions(y):
            ratios = bayes_ratios(present, answers, self.bayes) if self.bayes else np.ones(X.shape[1])
            solved = self._solver(answers, X).fit(_scale_columns(X, ratios), answers)
            columns.append(solved.coef_[0] * ratios)
            intercepts.append(solved.intercept_[0])
        self.coef_, self.intercept_ = np.array(columns, np.float32), np.array(intercepts)
        return self

    def _solver(self, answers: Array, X: sparse.csr_matrix) -> Any:
        dual = self.penalty == "l2" and X.nnz < 0.1 * X.shape[0] * X.shape[1]  # the dual is slow on dense columns
        common = {
            "C": self.C,
            "dual": dual,
            "tol": 0.05 if dual else 0.01 if self.penalty == "l1" else 0.001,  # tighter changes no score
            "class_weight": self._weights(self.class_weight, answers),
            "random_state": self.random_state,
        }
        if self.loss == "svm":
            return LinearSVC(penalty=self.penalty, **common)
        return LogisticRegression(solver="liblinear", l1_ratio=float(self.penalty == "l1"), **common)

    def scores(self, X: sparse.csr_matrix) -> Array:
        return np.asarray(X @ self.coef_.T + self.intercept_)


def dense_if_small(X: sparse.csr_matrix) -> Any:
    """Products and trees are many times faster on dense arrays, unless the columns are nearly empty."""
    cells = X.shape[0] * X.shape[1]
    return X.toarray() if cells <= DENSE_CELLS and X.nnz > 0.02 * cells else X


@dataclass(eq=False)
class KernelSVM(OneAgainstRest):
    """All classes share one kernel matrix, as long as it fits in memory."""

    kernel: Literal["rbf", "poly"] = "rbf"
    C: float = 1.0
    degree: int = 2
    class_weight: str | None = None
    sharpness = 3.0

    def fit(self, X: sparse.csr_matrix, y: Array) -> Self:
        self.gamma_ = X.shape[0] / (float(X.power(2).sum()) or 1)
        questions = self._questions(y)
        shared = X.shape[0] <= LARGEST_GRAM
        data = self._kernel(X, X).astype(float) if shared else X
        duals, self.intercept_ = np.zeros((X.shape[0], len(questions))), np.zeros(len(questions))
        for column, answers in enumerate(questions):
            kernel, weights = "precomputed" if shared else self.kernel, self._weights(self.class_weight, answers)
            svm = SVC(C=self.C, kernel=kernel, gamma=self.gamma_, degree=self.degree, coef0=1, class_weight=weights)
            svm.fit(data, answers)
            duals[svm.support_, column] = sparse.csr_matrix(svm.dual_coef_).toarray()[0]
            self.intercept_[column] = svm.intercept_[0]
        used = duals.any(axis=1)
        self.support_, self.duals_ = X[used], duals[used]
        return self

    def _kernel(self, left: sparse.csr_matrix, right: sparse.csr_matrix) -> Array:
        settings = {"gamma": self.gamma_, "degree": self.degree, "coef0": 1, "filter_params": True}
        return np.asarray(pairwise_kernels(dense_if_small(left), dense_if_small(right), self.kernel, **settings))

    def scores(self, X: sparse.csr_matrix) -> Array:
        blocks = (X[start : start + BLOCK] for start in range(0, X.shape[0], BLOCK))
        return np.vstack([self._kernel(block, self.support_) @ self.duals_ + self.intercept_ for block in blocks])


@dataclass(eq=False)
class WordPool(OneAgainstRest):
    """Scores each word by its character n-grams, and a post by a soft maximum over its words.

    One foul word is enough to offend however many harmless ones surround it, which a linear model cannot express.
    """

    C: float = 30.0
    bayes: float = 2.0
    low: int = 2
    high: int = 6
    steps: int = 40
    class_weight: str | None = None
    profile: Profile = Profile()  # noqa: RUF009 (it is frozen)
    reads_texts = True
    EMPTY_WORDS = 3  # in every post, so that one without words has a score too

    def fit(self, X: Texts, y: Array) -> Self:
        bags = self._bags(X)
        present = bags.counts()
        self.keys_ = present.keys[present.frequencies() >= 2]
        words, pieces = self._matrices(bags)
        in_posts = present.select(self.keys_).sign()
        solved = [
            self._solve(words, pieces, bayes_ratios(in_posts, answers, self.bayes), answers)
            for answers in self._questions(y)
        ]
        self.coef_ = np.array([weights for weights, _ in solved], np.float32)
        self.intercept_ = np.array([intercept for _, intercept in solved])
        return self

    def _bags(self, X: Texts) -> Bags:
        return X.corpus_bags(self.profile, self.low, self.high)[X.rows]

    def _matrices(self, bags: Bags) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
        used = np.unique(bags.words.indices)
        pieces = bags.pieces[used]
        lengths = np.sqrt(np.maximum(np.diff(pieces.matrix.indptr), 1))
        return bags.words[:, used].sign().astype(float), sparse.diags(1 / lengths) @ pieces.select(self.keys_).sign()

    def _solve(self, words: Any, pieces: Any, ratios: Array, answers: Array) -> tuple[Array, float]:
        pieces = _scale_columns(pieces, ratios)
        balance = self._weights(self.class_weight, answers) or {True: 1, False: 1}
        shares = np.where(answers, balance[True], balance[False])
        start = special.logit(np.average(answers, weights=shares)) - 3

        def loss(values: Array) -> tuple[float, Array]:
            shift, weights = values[0] / 10, values[1:]  # a tenth puts the two on one scale for the solver
            strengths = np.exp(np.minimum(pieces @ weights, 30))
            totals = words @ strengths + self.EMPTY_WORDS
            scores = start + shift + np.log(totals)
            errors = shares * (special.expit(scores) - answers)
            slope = pieces.T @ (strengths * (words.T @ (errors / totals))) + weights / self.C
            cost = shares @ (np.logaddexp(0, scores) - answers * scores) + weights @ weights / self.C / 2
            return cost, np.r_[errors.sum() / 10, slope]

        options = {"maxiter": self.steps, "maxcor": 5}
        values = optimize.minimize(loss, np.zeros(len(ratios) + 1), jac=True, method="L-BFGS-B", options=options).x
        return values[1:] * ratios, start + values[0] / 10

    def scores(self, X: Texts) -> Array:
        words, pieces = self._matrices(self._bags(X))
        strengths = np.exp(np.minimum(pieces @ self.coef_.T, 30))
        return np.asarray(np.log(words @ strengths + self.EMPTY_WORDS) + self.intercept_)


class NaiveBayes(MultinomialNB):
    """Multinomial. A column that can be negative counts as two: its positive part and its negative part."""

    def fit(self, X: sparse.csr_matrix, y: Array, sample_weight: Array | None = None) -> Any:
        self.signed_ = np.unique(X.indices[X.data < 0])
        return super().fit(self._unsigned(X), y, sample_weight)

    def predict_proba(self, X: sparse.csr_matrix) -> Any:
        return super().predict_proba(self._unsigned(X))

    def _unsigned(self, X: sparse.csr_matrix) -> sparse.csr_matrix:
        return sparse.hstack([X.maximum(0), (-X[:, self.signed_]).maximum(0)], "csr")


@dataclass(eq=False)
class Neighbours(ClassifierMixin, BaseEstimator):
    """k-NN by cosine distance: by Euclid's, a post without known words would be everyone's neighbour."""

    k: int = 5
    class_weight: str | None = None

    def fit(self, X: sparse.csr_matrix, y: Array) -> Self:
        self.classes_, self.labels_ = np.unique(y, return_inverse=True)
        self.rows_ = normalize(X)
        return self

    def predict_proba(self, X: sparse.csr_matrix) -> Array:
        k, nearest = min(self.k, len(self.labels_)), []
        for start in range(0, X.shape[0], 128):  # sparse times dense is several times faster than sparse times sparse
            likeness = np.ascontiguousarray((self.rows_ @ X[start : start + 128].T.toarray("C")).T)
            nearest.append(np.argpartition(-likeness, k - 1)[:, :k].copy())
        votes = np.eye(len(self.classes_))[self.labels_[np.vstack(nearest)]].sum(axis=1)
        if self.class_weight:
            votes /= np.bincount(self.labels_)
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))


# A learner whose class sets `reads_texts` is given the texts themselves in place of features.
LEARNERS: dict[str, Callable[..., Any]] = {
    "svm": partial(Linear, loss="svm"),
    "logistic": partial(Linear, loss="logistic"),
    "kernel-svm": KernelSVM,
    "naive-bayes": NaiveBayes,
    "knn": Neighbours,
    "tree": DecisionTreeClassifier,
    "forest": RandomForestClassifier,
    "adaboost": AdaBoostClassifier,
    "word-pool": WordPool,
}
