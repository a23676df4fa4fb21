"""Scoring a post by its words, and a word by its spelling, its rarity and whether the list has it."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd
from scipy import optimize, sparse, special

from collection.text.matching import Matcher
from collection.text.tokens import token_line
from modeling.learning.ngrams import Array, Counts, Symbols, hashes, positions
from modeling.learning.profiles import Profile

PROFILE = Profile(addresses="drop", punctuation="drop")
LONGEST_WORD = 40
EMPTY_WORDS = 3  # in every post, so that one without words has a score too
SMOOTHING, SPREAD, STEPS = 0.05, 0.7, 30


class Words:
    """Which post holds which of the distinct words. A phrase of the list counts as one more word."""

    def __init__(self, texts: Sequence[str], matcher: Matcher, language: str) -> None:
        posts, listed = PROFILE.tokenise(texts, language), set()
        for text, post in zip(texts, posts, strict=True):
            if found := [token_line(term).strip() for term in matcher.found(text)]:
                post += found
                listed.update(found)
        columns, distinct = pd.factorize(np.array(list(chain.from_iterable(posts)), object))
        cells = np.ones(len(columns)), (np.repeat(np.arange(len(posts)), [len(post) for post in posts]), columns)
        self.in_posts = sparse.csr_matrix(cells, shape=(len(posts), len(distinct))).sign()
        self.lengths = np.diff(self.in_posts.indptr) + EMPTY_WORDS
        self.keys = hashes(distinct.tolist())
        self.listed = np.array([word in listed for word in distinct], float)
        pieces = Symbols.characters([f" {word[:LONGEST_WORD]} " for word in distinct]).count(3, 5)
        whole = sparse.identity(len(distinct), np.float32, "csr")
        self.pieces = Counts(sparse.hstack([pieces.matrix.sign(), whole], "csr"), np.r_[pieces.keys, self.keys])


class WordModels:
    """One logistic model for each weighting of the posts.

    Each adds a soft maximum over the words, since one foul word is enough, to a plain sum over them.
    """

    def __init__(self, words: Words, positive: Array, weightings: Sequence[Array]) -> None:
        order = np.argsort(words.keys)
        self.words = words.keys[order]
        self.shares = np.r_[np.asarray(words.in_posts.mean(axis=0)).ravel()[order], 0]  # the last is for a new word
        self.keys = np.unique(words.pieces.keys[words.pieces.matrix[words.in_posts[positive].indices].indices])
        features = self._features(words)
        present = (words.in_posts @ words.pieces.select(self.keys)).sign().T
        solved = [_solve(words, features, _leanings(present, positive, each), positive, each) for each in weightings]
        self.peaks, self.sums, self.intercepts = (np.array(part).T for part in zip(*solved, strict=True))

    def _features(self, words: Words) -> sparse.csr_matrix:
        scaled = sparse.diags(np.diff(words.pieces.matrix.indptr) ** -0.5) @ words.pieces.select(self.keys)
        rarity = 1 / (1 + 1000 * self.shares[positions(self.words, words.keys)])  # common words of a list are harmless
        return sparse.hstack([scaled, sparse.csr_matrix(np.c_[words.listed, rarity, words.listed * rarity])], "csr")

    def scores(self, words: Words) -> Array:
        """Log-odds, with one column for each model."""
        features, lengths = self._features(words), words.lengths[:, None]
        totals = words.in_posts @ _strengths(features @ self.peaks) + EMPTY_WORDS
        return np.asarray(_log_odds(totals, words.in_posts @ (features @ self.sums), lengths) + self.intercepts)


def _strengths(logs: Array) -> Array:
    return np.asarray(np.exp(np.minimum(logs, 30)))


def _log_odds(totals: Array, sums: Array, lengths: Array) -> Array:
    return np.asarray(np.log(totals / np.sqrt(lengths)) + sums / np.sqrt(lengths))


def _leanings(present: sparse.spmatrix, positive: Array, weights: Array) -> Array:
    """How freely each feature's weight may move: a piece's by how far it leans to the positives."""
    inside, outside = weights * positive, weights * ~positive
    expected = present @ outside * inside.sum() / max(outside.sum(), 1)
    ratios = np.log((present @ inside + SMOOTHING) / (expected + SMOOTHING)).clip(0)
    return np.asarray(SPREAD * np.r_[ratios, 1, 1, 1])


def _solve(
    words: Words, features: sparse.csr_matrix, leanings: Array, positive: Array, weights: Array
) -> tuple[Array, Array, float]:
    posts, lengths, size = words.in_posts, words.lengths, len(leanings)
    start = np.log((weights @ positive + 1) / (weights @ ~positive + 1)) - 1

    def unpack(values: Array) -> tuple[Array, Array, float]:
        return values[:size] * leanings, values[size:-1] * leanings, start + values[-1] / 10

    def loss(values: Array) -> tuple[float, Array]:
        peaks, sums, intercept = unpack(values)
        strengths = _strengths(features @ peaks)
        totals = posts @ strengths + EMPTY_WORDS
        scores = _log_odds(totals, posts @ (features @ sums), lengths) + intercept
        errors = weights * (special.expit(scores) - positive)
        by_word = strengths * (posts.T @ (errors / totals)), posts.T @ (errors / np.sqrt(lengths))
        slopes = np.concatenate([features.T @ part * leanings for part in by_word]) + values[:-1]
        cost = weights @ (np.logaddexp(0, scores) - positive * scores) + values[:-1] @ values[:-1] / 2
        return cost, np.r_[slopes, errors.sum() / 10]

    options = {"maxiter": STEPS, "maxcor": 5}
    return unpack(optimize.minimize(loss, np.zeros(2 * size + 1), jac=True, method="L-BFGS-B", options=options).x)
