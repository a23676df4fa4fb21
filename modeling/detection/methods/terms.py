"""Posts as Nahar et al. (2014) read them: stemmed words by TF-IDF, with frequencies that follow the stream."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from modeling.detection.methods.base import Detector, Fetch, Posts, State
from modeling.learning.ngrams import Array, Symbols
from modeling.learning.profiles import Profile

STEMS = Profile("drop", "drop", punctuation="drop", numbers="drop", stop_words="drop", stem=True)
COLUMNS = 2**17  # stems are hashed into these, so that the vocabulary has a bound
RAREST, COMMONEST = 2, 0.5  # a stem counts from this many posts, up to this share of them


class TermDetector(Detector):
    """The base of the paper's methods."""

    def __init__(self, examples: Sequence[str], keywords: Iterable[str], language: str) -> None:
        super().__init__(examples, keywords, language)
        self.frequencies = np.bincount(self.count(self.examples).indices, minlength=COLUMNS)
        self.seen = len(self.examples)

    def count(self, texts: Sequence[str]) -> sparse.csr_matrix:
        stems = Symbols.words(STEMS.tokenise(texts, self.language))
        cells = np.ones(len(stems.codes)), (stems.owners, (stems.codes % COLUMNS).astype(np.int32))
        return sparse.csr_matrix(cells, shape=(len(texts), COLUMNS))

    @property
    def idf(self) -> Array:
        """Zero for the rarest and the commonest stems."""
        kept = (self.frequencies >= RAREST) & (self.frequencies <= COMMONEST * self.seen)
        return np.asarray(np.log(self.seen / (1 + self.frequencies)).clip(0) * kept)

    def weigh(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        weighted = sparse.csr_matrix(counts @ sparse.diags(self.idf))
        return normalize(weighted) if counts.shape[0] else weighted

    def judge(self, sessions: Sequence[Posts]) -> Array:
        scores = []
        for session in sessions:
            self.frequencies += np.bincount(self.count(session.texts).indices, minlength=COLUMNS)
            self.seen += len(session)
            scores.append(self.judge_one(session))
        return np.concatenate(scores)

    def judge_one(self, session: Posts) -> Array:
        raise NotImplementedError

    def state(self) -> State:
        return {"frequencies": self.frequencies, "seen": np.array(self.seen)}

    def restore(self, state: State, fetch: Fetch) -> None:
        self.frequencies, self.seen = state["frequencies"], int(state["seen"])
