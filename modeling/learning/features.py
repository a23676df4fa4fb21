"""Feature sets: transformers from texts to sparse rows. N-grams are here, and the base of the dense sets."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
lazy from textblob.en import parser

from modeling.learning.ngrams import Array, Counts, Symbols
from modeling.learning.profiles import Profile
from modeling.learning.texts import Context, Texts

LENGTH_PIVOT = 20  # n-grams; keeps very short posts from being scaled up


@dataclass(eq=False)
class FeatureSet(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    profile: Profile = Profile()  # noqa: RUF009 (it is frozen)

    def identity(self) -> str:
        return f"{type(self).__name__} {self.get_params()}"

    def caveat(self, context: Context) -> str | None:
        """What is left out or stands in, given what the project has."""
        return None


@dataclass(eq=False)
class Ngrams(FeatureSet):
    """`subword` n-grams stay inside a word, and `char` ones run across words."""

    unit: Literal["word", "subword", "char", "pos"] = "word"
    low: int = 1
    high: int = 1
    min_df: int = 2
    max_df: float = 1.0
    limit: int = 500_000
    weighting: Literal["tfidf", "presence", "counts"] = "tfidf"
    norm: Literal["l2", "soft", "none"] = "l2"

    def __post_init__(self) -> None:
        if not 1 <= self.low <= self.high <= 8:
            raise ValueError("`low` and `high` must lie between 1 and 8, in that order")

    def fit(self, X: Texts, y: Array | None = None) -> Self:
        counts = self._counts(X)
        frequencies = counts.frequencies()
        kept = np.flatnonzero((frequencies >= max(self.min_df, 1)) & (frequencies <= self.max_df * len(X)))
        if len(kept) > self.limit:
            kept = np.sort(kept[np.argsort(-frequencies[kept], kind="stable")[: self.limit]])
        self.keys_ = counts.keys[kept]
        if self.weighting == "tfidf":
            self.idf_ = (np.log((1 + len(X)) / (1 + frequencies[kept])) + 1).astype(np.float32)
        return self

    def transform(self, X: Texts) -> sparse.csr_matrix:
        matrix = self._counts(X).select(self.keys_)
        if self.weighting == "tfidf":
            matrix.data = (1 + np.log(matrix.data)) * self.idf_[matrix.indices]
        elif self.weighting == "presence":
            matrix.data[:] = 1
        if self.norm != "none":
            squares = matrix.power(2) @ np.ones(matrix.shape[1], np.float32)
            lengths = np.sqrt(squares) if self.norm == "l2" else (squares + LENGTH_PIVOT) ** 0.25
            matrix.data /= np.repeat(lengths, np.diff(matrix.indptr))
        return matrix

    def caveat(self, context: Context) -> str | None:
        if self.unit == "pos" and not is_english(context):
            return "Part-of-speech n-grams were left out: the tagger knows only English."
        return None

    def _counts(self, X: Texts) -> Counts:
        counts: Counts = X.per_text((self.unit, self.low, self.high, self.profile), lambda: self._count_corpus(X))
        return counts

    def _count_corpus(self, X: Texts) -> Counts:
        if self.unit == "subword":
            return X.corpus_bags(self.profile, self.low, self.high).counts()
        if self.unit == "char":
            symbols = Symbols.characters([f" {' '.join(tokens)} " for tokens in X.corpus_tokens(self.profile)])
        elif self.unit == "pos":
            symbols = Symbols.words([[tag for _, tag in post] for post in corpus_tags(X, self.profile)])
        else:
            symbols = Symbols.words(X.corpus_tokens(self.profile))
        return symbols.count(self.low, self.high)


@dataclass(eq=False)
class Measures(FeatureSet):
    """A few numbers for each text, standardised so that together they weigh as much as one set of n-grams."""

    def measure(self, X: Texts) -> Array:
        raise NotImplementedError

    def learn(self, X: Texts, y: Array) -> Array:
        """Fit whatever `measure` needs, and measure the training texts."""
        return self.measure(X)

    def fit(self, X: Texts, y: Array) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Texts, y: Array) -> sparse.csr_matrix:
        values = self.learn(X, y).astype(float)
        spread = values.std(axis=0)
        self.mean_ = values.mean(axis=0)
        self.scale_ = np.where(spread > 1e-9, spread, np.inf) * np.sqrt(values.shape[1])
        return self._scaled(values)

    def transform(self, X: Texts) -> sparse.csr_matrix:
        return self._scaled(self.measure(X))

    def _scaled(self, values: Array) -> sparse.csr_matrix:
        return sparse.csr_matrix(((values - self.mean_) / self.scale_).clip(-3, 3).astype(np.float32))


def is_english(context: Context) -> bool:
    return context.language.partition("-")[0] == "en"


def corpus_tags(X: Texts, profile: Profile) -> list[list[list[str]]]:
    """[word, Penn Treebank tag] for each word of each text of the corpus; nothing outside English."""
    if not is_english(X.context):
        return [[] for _ in X.corpus]
    whole_words = replace(profile, stem=False, stop_words="keep")
    return [parser.find_tags(tokens) for tokens in X.corpus_tokens(whole_words)]
