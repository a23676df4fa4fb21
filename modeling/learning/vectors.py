"""Word vectors: their mean as a feature set, and a stand-in learned from the training text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from modeling.learning.features import Measures
from modeling.learning.ngrams import Array, Counts, Symbols, hashes, positions
from modeling.learning.signals import mean_rows
from modeling.learning.texts import Context, Texts

WINDOW = 5
STAND_IN_WORDS = 30_000


@dataclass
class Vectors:
    keys: Array  # sorted, as `word_keys` makes them
    table: Array

    @classmethod
    def of(cls, words: Sequence[str], table: Array) -> Vectors:
        """Of equal words the first counts: files list the commonest spelling first."""
        keys, first = np.unique(word_keys(words), return_index=True)
        return cls(keys, table[first])

    def mean(self, words: Counts) -> Array:
        rows = positions(self.keys, words.keys)
        return mean_rows(words.select(words.keys[rows >= 0]), self.table[rows[rows >= 0]].astype(np.float32))


def word_keys(words: Sequence[str]) -> Array:
    """The key that each word has as a 1-gram."""
    _, _, keys = next(Symbols(words, hashes(words), [len(words)], " ").windows(1, 1))
    return keys


def train_vectors(documents: Sequence[Sequence[str]], size: int, seed: int) -> tuple[list[str], Array]:
    """Factorise the positive PMI of words that stand near each other, which is what word2vec does implicitly."""
    frequent = Counter(chain.from_iterable(documents)).most_common(STAND_IN_WORDS)
    numbers = {word: number for number, (word, count) in enumerate(frequent) if count > 1}
    gap = [-1] * WINDOW
    stream = np.array([number for words in documents for number in [*(numbers.get(word, -1) for word in words), *gap]])
    near = sparse.csr_matrix((len(numbers), len(numbers)))
    for distance in range(1, WINDOW + 1):
        left, right = stream[:-distance], stream[distance:]
        both = (left >= 0) & (right >= 0)
        near += sparse.csr_matrix((np.full(both.sum(), 1 / distance), (left[both], right[both])), shape=near.shape)
    if not near.nnz:
        return list(numbers), np.zeros((len(numbers), 1), np.float32)
    pairs = (near + near.T).tocoo()
    totals = np.asarray(pairs.sum(axis=1)).ravel()
    smoothed = totals**0.75 / (totals**0.75).sum()
    pairs.data = np.log(pairs.data / totals[pairs.row] / smoothed[pairs.col]).clip(0).astype(np.float32)
    left, strengths, _ = randomized_svd(pairs.tocsr(), min(size, len(numbers)), n_iter=2, random_state=seed)
    return list(numbers), normalize(left * np.sqrt(strengths)).astype(np.float32)


@dataclass(eq=False)
class MeanVectors(Measures):
    stand_in_size: int = 100
    seed: int = 0

    def learn(self, X: Texts, y: Array) -> Array:
        self.own_ = None
        if not X.context.vectors:
            documents = X.tokens(replace(self.profile, stem=False))
            self.own_ = Vectors.of(*train_vectors(documents, self.stand_in_size, self.seed))
        return self.measure(X)

    def measure(self, X: Texts) -> Array:
        words = X.word_counts(replace(self.profile, stem=False))
        if self.own_:
            return self.own_.mean(words)
        if not X.context.vectors:
            raise ValueError("This model needs the word vectors that it was trained with.")
        return X.context.vectors().mean(words)

    def caveat(self, context: Context) -> str | None:
        return None if context.vectors else "Vectors learned from the training text stood in for pretrained ones."
