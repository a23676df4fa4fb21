"""Dense feature sets: counts, readability, sentiment, lexicon counts and semantic orientation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import regex
from scipy import sparse
lazy from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from modeling.learning.features import Measures, corpus_tags, is_english
from modeling.learning.folds import draw_folds, splits
from modeling.learning.ngrams import Array, Counts, Symbols
from modeling.learning.texts import Context, Texts

COUNTED = [regex.compile(pattern) for pattern in (r"\S+", r"@\w", r"#\w", r"\bRT\b", r"https?://|\bURL\b")]
ENGLISH_WORD = regex.compile(r"(?<![@#\w])[a-z][a-z']*")
SYLLABLE = regex.compile(r"(?!(?<=[aeiouy][^aeiouy\W]+)(?<!l)e\b)[aeiouy]+")  # a run of vowels, but no silent e
SENTIMENT_CHARACTERS = 2000  # VADER's time grows with the square of a text's length
SUBJECTIVE_TAGS = ("JJ", "RB", "VB")


def _each(X: Texts, measure: Callable[[str], Sequence[float]]) -> Array:
    values: Array = X.per_text(measure, lambda: np.array([measure(text) for text in X.corpus], np.float32))
    return values


@dataclass(eq=False)
class Lengths(Measures):
    """Characters, words, mentions, hashtags, retweet marks and links."""

    def measure(self, X: Texts) -> Array:
        return np.log1p(_each(X, _counts))


def _counts(text: str) -> list[int]:
    return [len(text), *(len(pattern.findall(text)) for pattern in COUNTED)]


@dataclass(eq=False)
class Readability(Measures):
    """Syllables, Flesch's reading ease and the Flesch-Kincaid grade, with one sentence a post."""

    def measure(self, X: Texts) -> Array:
        return _each(X, _readability) if is_english(X.context) else np.zeros((len(X), 0))

    def caveat(self, context: Context) -> str | None:
        return None if is_english(context) else "Readability was left out: Flesch's formulas are for English."


def _readability(text: str) -> list[float]:
    words = ENGLISH_WORD.findall(text.lower())
    syllables = sum(max(len(SYLLABLE.findall(word)), 1) for word in words)
    per_word = syllables / max(len(words), 1)
    return [syllables, 206.835 - 1.015 * len(words) - 84.6 * per_word, 0.39 * len(words) + 11.8 * per_word - 15.59]


@dataclass(eq=False)
class Sentiment(Measures):
    """VADER's negative, neutral, positive and compound scores."""

    def measure(self, X: Texts) -> Array:
        return _each(X, _sentiment)

    def caveat(self, context: Context) -> str | None:
        return None if is_english(context) else "Sentiment saw only English words and emoji, which is all VADER knows."


@cache
def _vader() -> Any:
    return SentimentIntensityAnalyzer()


def _sentiment(text: str) -> list[float]:
    return list(_vader().polarity_scores(text[:SENTIMENT_CHARACTERS]).values())


@dataclass(eq=False)
class LexiconCounts(Measures):
    """Matches in each category of the project's lexicons."""

    def measure(self, X: Texts) -> Array:
        values: Array = X.per_text("lexicons", lambda: np.log1p(X.context.count_terms(X.corpus)))
        return values

    def caveat(self, context: Context) -> str | None:
        return None if context.lexicons else "Lexicon counts were left out: the project has no lexicon."


@dataclass(eq=False)
class Orientation(Measures):
    """A term's PMI with a class less its PMI with the rest, averaged over a post's words and over its phrases.

    It is made from labels, so a training row is measured with what the other folds of the training rows say.
    """

    min_df: int = 2
    seed: int = 0

    def learn(self, X: Texts, y: Array) -> Array:
        terms, truth = self._terms(X), y[:, None] == np.unique(y)
        self.tables_ = [self._table(counts, truth) for counts in terms]
        values = np.zeros((len(X), len(terms) * truth.shape[1]))
        for seen, held in splits(draw_folds(y, X.groups, 5, self.seed)):
            values[held] = np.hstack([_mean(counts[held], *self._table(counts[seen], truth[seen])) for counts in terms])
        return values

    def measure(self, X: Texts) -> Array:
        return np.hstack([_mean(counts, *table) for counts, table in zip(self._terms(X), self.tables_, strict=True)])

    def caveat(self, context: Context) -> str | None:
        return None if is_english(context) else "PMI of phrases was left out: the tagger knows only English."

    def _table(self, counts: Counts, truth: Array) -> tuple[Array, Array]:
        keys = counts.keys[counts.frequencies() >= max(self.min_df, 1)]
        present = counts.select(keys).sign().T
        share = (truth.sum(axis=0) + 1) / (len(truth) + 2)  # smoothing towards it gives an unseen term no leaning
        inside, outside = present @ truth + share, present @ ~truth + 1 - share
        return keys, np.log2(inside / share) - np.log2(outside / (1 - share))

    def _terms(self, X: Texts) -> list[Counts]:
        def phrases() -> Counts:
            return Symbols.words([_phrases(post) for post in corpus_tags(X, self.profile)]).count(1, 1)

        return [X.word_counts(self.profile), X.per_text(("phrases", self.profile), phrases)]


def _phrases(tagged: list[list[str]]) -> list[str]:
    """Pairs of words in which one is an adjective, an adverb or a verb."""
    return [
        f"{first} {second}"
        for (first, its_tag), (second, next_tag) in pairwise(tagged)
        if its_tag.startswith(SUBJECTIVE_TAGS) or next_tag.startswith(SUBJECTIVE_TAGS)
    ]


def _mean(counts: Counts, keys: Array, table: Array) -> Array:
    return mean_rows(counts.select(keys), table)


def mean_rows(weights: sparse.csr_matrix, table: Array) -> Array:
    """For each text, the mean of the table's rows for its terms; zero if it has none."""
    mean: Array = weights @ table / np.maximum(np.asarray(weights.sum(axis=1)), 1)
    return mean
