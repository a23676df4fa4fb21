"""The ensemble of Nahar et al. (2014), algorithms 1 to 3, and the window baselines that it is compared with."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse, special
from sklearn.linear_model import LogisticRegression

from modeling.detection.methods.base import FLAGGED, Fetch, Posts, State
from modeling.detection.methods.extraction import POSITIVE, UNDECIDED, extract
from modeling.detection.methods.terms import COLUMNS, TermDetector
from modeling.learning.learners import Linear
from modeling.learning.ngrams import Array

ENSEMBLE_SIZE = 10
LATEST_SESSIONS = 3
MOST_DETECTED = 2000  # detected posts among the positives


class Window(TermDetector):
    """One classifier, trained on what was extracted from the latest `width` sessions."""

    def __init__(self, examples: Sequence[str], keywords: Iterable[str], language: str, width: int) -> None:
        super().__init__(examples, keywords, language)
        self.width = width
        self.detected = Posts.none()
        self.extracted: list[tuple[Posts, Array]] = []  # of each session, with whether each post is positive

    def judge_one(self, session: Posts) -> Array:
        rows = self.features(session.texts)
        positives = self.weigh(self.count(self._positives()))
        verdicts = extract(positives, rows[:, :COLUMNS], rows[:, COLUMNS].toarray().ravel() > 0)
        decided = verdicts != UNDECIDED
        self.extracted = [*self.extracted, (session.where(decided), verdicts[decided] == POSITIVE)][-self.width :]
        scores = special.expit(self.classify(rows))
        scores[decided] = (scores[decided] * 0.999 + (verdicts[decided] == POSITIVE)) / 2  # on the verdict's side
        self.detected = Posts.joined([self.detected, session.where(scores >= FLAGGED)]).latest(MOST_DETECTED)
        return np.asarray(scores)

    def _positives(self) -> list[str]:
        refuted = set(self.refuted)
        return [
            *self.examples,
            *self.confirmed,
            *(text for text in self.detected.texts if text and text not in refuted),
        ]

    def features(self, texts: Sequence[str]) -> sparse.csr_matrix:
        """The terms, then the share of a post's words that are keywords, then a constant."""
        shares = [min(len(self.matcher.numbers(text)) / max(len(text.split()), 1), 1) for text in texts]
        more = sparse.csr_matrix(np.c_[shares, np.ones(len(texts))])
        return sparse.hstack([self.weigh(self.count(texts)), more], "csr")

    def training_set(self, sessions: int) -> tuple[sparse.csr_matrix, Array]:
        positives, latest = self._positives(), self.extracted[-sessions:]
        texts = [*positives, *self.refuted, *(text for posts, _ in latest for text in posts.texts)]
        known = np.arange(len(positives) + len(self.refuted)) < len(positives)
        return self.features(texts), np.concatenate([known, *(labels for _, labels in latest)])

    def classify(self, rows: sparse.csr_matrix) -> Array:
        return np.asarray(rows @ train(*self.training_set(self.width)))

    def state(self) -> State:
        state = {**super().state(), "detected": self.detected.ids}
        for number, (posts, labels) in enumerate(self.extracted):
            state |= {f"posts{number}": posts.ids, f"labels{number}": labels}
        return state

    def restore(self, state: State, fetch: Fetch) -> None:
        super().restore(state, fetch)
        self.detected = Posts(state["detected"], fetch(state["detected"]))
        self.extracted = [
            (Posts(state[f"posts{number}"], fetch(state[f"posts{number}"])), state[f"labels{number}"])
            for number in range(self.width)
            if f"posts{number}" in state
        ]


class Ensemble(Window):
    """Each session adds two classifiers. They are ranked by their hit rate on positives, and stacked."""

    def __init__(self, examples: Sequence[str], keywords: Iterable[str], language: str) -> None:
        super().__init__(examples, keywords, language, LATEST_SESSIONS)
        self.members = np.zeros((0, COLUMNS + 2), np.float32)

    def classify(self, rows: sparse.csr_matrix) -> Array:
        features, labels = self.training_set(self.width)
        members = np.vstack([train(*self.training_set(1)), train(features, labels), self.members])
        hit_rates = (features[labels] @ members.T > 0).mean(axis=0)
        self.members = members[np.argsort(-hit_rates, kind="stable")[:ENSEMBLE_SIZE]]
        if labels.all():
            return np.asarray(rows @ self.members[0])
        stacker = LogisticRegression(solver="liblinear").fit(features @ self.members.T, labels)
        return np.asarray(stacker.decision_function(rows @ self.members.T))

    def state(self) -> State:
        return {**super().state(), "members": self.members}

    def restore(self, state: State, fetch: Fetch) -> None:
        super().restore(state, fetch)
        self.members = state["members"]


def train(features: sparse.csr_matrix, labels: Array) -> Array:
    """A linear SVM's weights. With no negative to learn from, it calls nothing positive."""
    weights = np.zeros(COLUMNS + 2, np.float32)
    if labels.all():
        weights[-1] = -1
    else:
        used = np.unique(features.indices)
        svm = Linear().fit(features[:, used], labels)
        weights[used] = svm.coef_[0]
        weights[-1] += svm.intercept_[0]
    return weights
