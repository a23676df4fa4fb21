"""The default detector: the examples against the latest stretch of the stream, with a threshold that needs no label."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import optimize, special

from modeling.detection.methods.base import Detector, Fetch, Posts, State
from modeling.detection.methods.words import WordModels, Words
from modeling.learning.ngrams import Array

MEMORY = 20_000  # posts
LONGEST_WAIT = 250_000  # posts between two fits
FOLDS = 5
REFUTED_WEIGHT = 3  # a known mistake says more than a post that is merely unlabelled
BLUR, FLOOR = 0.2, 0.003
WORTH_A_FLAG, STIFFNESS = 0.3, 3  # F1 is greatest where a flag's chance is half of it


class Adaptive(Detector):
    def __init__(self, examples: Sequence[str], keywords: Iterable[str], language: str) -> None:
        super().__init__(examples, keywords, language)
        self.memory = Posts.none()
        self.seen = self.next_fit = 0

    def learn(self, confirmed: list[str], refuted: list[str]) -> None:
        if (confirmed, refuted) != (self.confirmed, self.refuted):
            self.next_fit = 0
        super().learn(confirmed, refuted)

    def judge(self, sessions: Sequence[Posts]) -> Array:
        scores = []
        waiting: list[str] = []  # sessions between two fits are scored together, which is quicker
        for session in sessions:
            self.memory = Posts.joined([self.memory, session]).latest(MEMORY)
            self.seen += len(session)
            if self.seen >= self.next_fit:
                scores.append(self._scores(waiting))
                waiting = []
                self._fit()
                self.next_fit = self.seen + min(self.seen // 2, LONGEST_WAIT)
            waiting += session.texts
        return np.concatenate([*scores, self._scores(waiting)])

    def _scores(self, texts: list[str]) -> Array:
        if not texts:
            return np.zeros(0)
        log_odds = self.models.scores(Words(texts, self.matcher, self.language)).mean(axis=1)
        return np.asarray(special.expit(log_odds - self.threshold))

    def _fit(self) -> None:
        judged = {*self.confirmed, *self.refuted}
        unlabelled = [text for text in self.memory.texts if text]
        parts = self.examples, self.confirmed, self.refuted, unlabelled
        kinds = np.repeat(np.arange(4), [len(part) for part in parts])
        is_example, is_unlabelled = kinds == 0, kinds == 3
        weights = np.where(kinds == 2, REFUTED_WEIGHT, 1.0)
        weights[is_unlabelled] = [text not in judged for text in unlabelled]
        words = Words([text for part in parts for text in part], self.matcher, self.language)
        folds = np.arange(len(kinds)) % min(FOLDS, len(self.examples))
        self.models = WordModels(words, kinds < 2, [weights * (folds != fold) for fold in np.unique(folds)])
        held_out = self.models.scores(words)[np.arange(len(folds)), folds]
        # Confirmed posts were found by their high scores, so only the examples say how much a threshold misses.
        threshold = choose_threshold(held_out[is_example], held_out[is_unlabelled])
        self.threshold = corrected(threshold, held_out[kinds == 1], held_out[kinds == 2])

    def state(self) -> State:
        """The models are fitted anew after a restart, so nothing stored is made from a post's words."""
        return {"memory": self.memory.ids, "seen": np.array(self.seen)}

    def restore(self, state: State, fetch: Fetch) -> None:
        self.memory, self.seen = Posts(state["memory"], fetch(state["memory"])), int(state["seen"])


def choose_threshold(examples: Array, unlabelled: Array) -> float:
    """Recall squared over the share flagged grows with precision times recall (Lee and Liu 2003), and needs no label.

    The counts are blurred and the share has a floor, since a few posts would otherwise decide the peak.
    """
    candidates = np.linspace(examples.min(), examples.max(), 100)

    def passing(scores: Array) -> Array:
        return np.asarray(special.expit((scores[:, None] - candidates) / BLUR).sum(axis=0) / max(len(scores), 1))

    best = candidates[np.argmax(passing(examples) ** 2 / (passing(unlabelled) + FLOOR))]
    # Examples from another network outscore every post here, and the annotators would have nothing to teach from.
    if fewest := int(FLOOR * len(unlabelled)):
        best = min(best, np.sort(unlabelled)[-fewest - 1] + 1e-6)
        # With few or weak examples the criterion is flat, and its peak may lie where nearly everything passes.
        best = max(best, np.median(unlabelled) + 1e-6)
    return float(best)


def corrected(threshold: float, confirmed: Array, refuted: Array) -> float:
    """Move the threshold towards the score at which the annotators confirm the share `WORTH_A_FLAG`."""

    def cost(moved: float) -> float:
        shift = special.logit(WORTH_A_FLAG) - moved
        misfit = -special.log_expit(confirmed + shift).sum() - special.log_expit(-refuted - shift).sum()
        return float(misfit + STIFFNESS * (moved - threshold) ** 2 / 2)

    return float(optimize.minimize_scalar(cost).x) if len(confirmed) + len(refuted) else threshold
