"""A pool as sets of words, and what is known of each word before any label. It knows nothing of Django."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain, count, pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
lazy from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from collection.text.tokens import ChunkCache
from modeling.learning.ngrams import Array, Symbols
from modeling.learning.profiles import LETTER_RUN, LINK, MENTION, PROFILES

GENERAL = PROFILES["general"]
INCLUSIVE = 0.3  # what a term at a lexicon's wider level counts for
COMMON = 0.001  # a term in this share of the pool counts half: offence is rare, so a common word is seldom a sign of it
COMMON_FEELING = 0.01
STARRED, STARS = re.compile(r"[^\W\d]\*(\*|[^\W\d])"), "***"  # a word that its author has masked counts as listed


class Listed(NamedTuple):
    """A row of a lexicon."""

    text: str
    category: str
    inclusive: bool


class Chunks(ChunkCache[tuple[str, ...]]):
    """The general profile's words for each chunk between spaces, with short cuts for the long tail of a large pool."""

    MOST = 600_000
    ADDRESS = re.compile(r"(@\w+)|https?://[\w./-]*\w", re.ASCII)

    def __init__(self, language: str) -> None:
        super().__init__(partial(self._cut, language))

    @staticmethod
    def _cut(language: str, chunk: str) -> tuple[str, ...]:
        plain = chunk.isascii() and chunk.isalnum()
        return (LETTER_RUN.sub(r"\1\1", chunk.lower()),) if plain else GENERAL._cut(language, chunk)

    def __missing__(self, chunk: str) -> tuple[str, ...]:
        if address := self.ADDRESS.fullmatch(chunk):  # most occur once, and would crowd out the words
            return (MENTION if address[1] else LINK,)
        return super().__missing__(chunk)

    def words(self, text: str) -> list[str]:
        return list(chain.from_iterable(map(self.__getitem__, text.split())))


class Vocabulary:
    """Add texts batch by batch, then call `close`. It keeps four bytes for each distinct word of a text."""

    def __init__(self, terms: Sequence[Listed], language: str) -> None:
        self.language, self.terms = language, terms
        self._numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self._columns, self._ends = array("i"), array("q", [0])
        self._chunks = Chunks(language)
        self._term_words = [self._chunks.words(term.text) for term in terms]
        # A listed phrase counts as one more word, spelt as if it had no spaces.
        self._phrases = {tuple(words) for words in self._term_words if len(words) > 1}
        self._lengths_from: defaultdict[tuple[str, ...], set[int]] = defaultdict(set)
        for phrase in self._phrases:
            self._lengths_from[phrase[:2]].add(len(phrase))

    def add(self, texts: Sequence[str]) -> None:
        number, openings = self._numbers.__getitem__, self._lengths_from.keys()
        for text in texts:
            words = self._chunks.words(text)
            if not openings.isdisjoint(pairwise(words)):
                words += ["".join(phrase) for phrase in self._phrases_in(words)]
            if "*" in text and STARRED.search(text):
                words.append(STARS)
            self._columns.extend(map(number, dict.fromkeys(words)))
            self._ends.append(len(self._columns))

    def _phrases_in(self, words: list[str]) -> list[tuple[str, ...]]:
        runs = (
            tuple(words[at : at + length])
            for at, pair in enumerate(pairwise(words))
            for length in sorted(self._lengths_from.get(pair, ()))
        )
        return [run for run in runs if run in self._phrases]

    def close(self) -> Pool:
        self._chunks.clear()
        cells = np.ones(len(self._columns), np.float32)
        listings = [
            (self._numbers[word], term, share)
            for term, words in zip(self.terms, self._term_words, strict=True)
            for word, share in _shares(words)
        ]
        listings.append((self._numbers[STARS], Listed(STARS, "", False), 1))
        words = list(self._numbers)
        posts = sparse.csr_matrix((cells, self._columns, self._ends), shape=(len(self._ends) - 1, len(words)))
        return Pool(posts, words, listings, self.language)


def _shares(words: list[str]) -> Iterable[tuple[str, float]]:
    """A phrase says little about each of its words."""
    if words:
        yield "".join(words), 1
    if len(words) > 1:
        yield from ((word, len(words) ** -3) for word in words)


class Pool:
    """`posts` has a column for each word. `features` and `prior` have a row for each."""

    def __init__(
        self, posts: sparse.csr_matrix, words: list[str], listings: list[tuple[int, Listed, float]], language: str
    ) -> None:
        self.posts, self.size = posts, posts.shape[0]
        self.frequencies = np.bincount(posts.indices, minlength=len(words))
        self.rarity = self._rarity(self.frequencies)
        common = 3 + COMMON * self.size
        rare = 1 / (1 + self.frequencies / common)

        rows, terms, shares = zip(*listings, strict=True)
        mass = np.bincount(rows, np.where([term.inclusive for term in terms], INCLUSIVE, 1) * shares, len(words))
        kinds = np.unique([term.category for term in terms], return_inverse=True)[1]
        categories = sparse.csr_matrix((np.floor(shares), (rows, kinds)), (len(words), kinds.max() + 1)).sign()

        spaced = Symbols.characters([f" {word} " for word in words])
        pieces, pairs = spaced.count(3, 5).matrix.sign(), spaced.count(2, 2).matrix.sign()
        lengths = np.maximum(np.diff(pieces.indptr), 1)
        piece_counts = pieces.T @ self.frequencies
        self.pieces, self.piece_counts, self.word_lengths = pieces, piece_counts, lengths
        listed = np.log1p(mass * rare)
        piece_mass = np.log1p(pieces.T @ mass / (1 + piece_counts / common))
        alike = (pieces @ piece_mass / lengths) ** 2 * np.sqrt(rare)  # spelt like listed words, as inflections are
        feeling = _valence(words, language) / 3
        harsh = np.minimum(feeling, 0) ** 2 / (1 + self.frequencies / (COMMON_FEELING * self.size))
        signs = np.c_[listed, alike, harsh, np.sqrt(listed * harsh)]
        self.prior = (signs @ [1.5, 0.75, 0.75, 1.5]).astype(np.float32) * (self.frequencies > 0)

        # A feature's scale is how far the labels may be expected to move its weight.
        parts = [
            sparse.diags(0.5 * self.rarity),
            sparse.diags(2.2 * lengths**-0.65) @ pieces @ sparse.diags(self._rarity(piece_counts)),
            pairs @ sparse.diags(0.3 * self._rarity(pairs.T @ self.frequencies)),
            sparse.diags(0.5 * rare) @ categories,
            sparse.csr_matrix(np.c_[0.5 * signs, 0.15 * np.maximum(feeling, 0), np.full(len(words), 0.03)]),
        ]
        self.features = sparse.hstack([part.tocsr().astype(np.float32) for part in parts], "csr")

    def _rarity(self, counts: Array) -> Array:
        """Inverse document frequency, from 0 to 1."""
        rarity: Array = 1 - np.log(np.clip(counts, 1, self.size)) / np.log(self.size + 1)
        return rarity


def _valence(words: list[str], language: str) -> Array:
    """From -4 to 4. There is a list only for English."""
    if language.partition("-")[0] != "en":
        return np.zeros(len(words))
    known = SentimentIntensityAnalyzer().lexicon
    return np.array([known.get(word, 0.0) for word in words])
