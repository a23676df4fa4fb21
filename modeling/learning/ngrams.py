"""Count n-grams with array arithmetic. An n-gram is known by a 64-bit hash, so a stored model holds no post's words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from xxhash import xxh3_64_intdigest

Array = np.ndarray[Any, Any]
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
BLOCK = 2_000_000  # symbols


@dataclass
class Counts:
    """One row for each text and one column for each key. Keys are sorted, whatever the order of the texts."""

    matrix: sparse.csr_matrix
    keys: Array

    def __getitem__(self, rows: Array) -> Counts:
        return Counts(self.matrix[rows], self.keys)

    def frequencies(self) -> Array:
        """In how many texts each key occurs."""
        return np.bincount(self.matrix.indices, minlength=len(self.keys))

    def select(self, keys: Array) -> sparse.csr_matrix:
        """The counts of the sorted `keys`; zero for a key that no text has."""
        columns = positions(keys, self.keys)[self.matrix.indices]
        kept = np.flatnonzero(columns >= 0)
        parts = self.matrix.data[kept], columns[kept], np.searchsorted(kept, self.matrix.indptr)
        return sparse.csr_matrix(parts, shape=(self.matrix.shape[0], len(keys)))


class Symbols:
    """Many sequences of characters or words, laid end to end."""

    def __init__(self, items: Sequence[str], codes: Array, lengths: list[int], joiner: str) -> None:
        self.items, self.codes, self.joiner, self.size = items, codes, joiner, len(lengths)
        self.owners = np.repeat(np.arange(self.size, dtype=np.int32), lengths)

    @classmethod
    def characters(cls, texts: Sequence[str]) -> Symbols:
        joined = "".join(texts)
        codes = np.frombuffer(joined.encode("utf-32-le", "replace"), np.uint32).astype(np.uint64)
        return cls(joined, codes, [len(text) for text in texts], "")

    @classmethod
    def words(cls, documents: Sequence[Sequence[str]]) -> Symbols:
        words = list(chain.from_iterable(documents))
        return cls(words, hashes(words), [len(document) for document in documents], " ")

    def windows(self, low: int, high: int) -> Iterator[tuple[int, Array, Array]]:
        """For each length: where its n-grams start, and their keys."""
        keys = np.ones(len(self.codes) + 1, np.uint64)
        for length in range(1, high + 1):
            keys = keys[:-1] * MULTIPLIER + self.codes[length - 1 :]
            if length >= low:
                starts = np.flatnonzero(self.owners[: len(keys)] == self.owners[length - 1 :])
                yield length, starts, keys[starts]

    def count(self, low: int, high: int) -> Counts:
        """A block of whole sequences at a time, so that memory holds little more than the result."""
        edges = sorted({0, *self.owners[BLOCK::BLOCK].tolist(), self.size})
        if len(edges) <= 2:
            return self._count(low, high)
        parts = [self._between(first, last)._count(low, high) for first, last in pairwise(edges)]
        keys = np.sort(pd.unique(np.concatenate([part.keys for part in parts])))
        return Counts(sparse.vstack([parts.pop(0).select(keys) for _ in range(len(parts))], "csr"), keys)

    def _between(self, first: int, last: int) -> Symbols:
        start, end = np.searchsorted(self.owners, [first, last]).tolist()
        lengths = np.bincount(self.owners[start:end] - first, minlength=last - first)
        return Symbols(self.items[start:end], self.codes[start:end], lengths.tolist(), self.joiner)

    def _count(self, low: int, high: int) -> Counts:
        _, starts, found = zip(*self.windows(low, high), strict=True)
        columns, keys = pd.factorize(np.concatenate(found), sort=True)
        cells = np.ones(len(columns), np.float32), (self.owners[np.concatenate(starts)], columns)
        return Counts(sparse.csr_matrix(cells, shape=(self.size, len(keys))), keys)

    def spell(self, wanted: Array, low: int, high: int) -> dict[int, str]:
        """The text of each wanted key that occurs here."""
        return {
            int(keys[hit]): self.joiner.join(self.items[starts[hit] : starts[hit] + length])
            for length, starts, keys in self.windows(low, high)
            for hit in np.flatnonzero(np.isin(keys, wanted))
        }


def positions(known: Array, keys: Array) -> Array:
    """Where each key stands among the sorted `known`, or -1."""
    if not len(known):
        return np.full(len(keys), -1, np.int32)
    places = np.minimum(np.searchsorted(known, keys), len(known) - 1)
    return np.where(known[places] == keys, places, -1).astype(np.int32)


def hashes(words: Sequence[str]) -> Array:
    known = {word: xxh3_64_intdigest(word.encode(errors="replace")) for word in set(words)}
    return np.fromiter(map(known.__getitem__, words), np.uint64, len(words))


@dataclass
class Bags:
    """Texts as counts of words, beside the character n-grams of each distinct word, which are thus cut only once."""

    words: sparse.csr_matrix
    pieces: Counts

    @classmethod
    def of(cls, documents: Sequence[Sequence[str]], low: int, high: int) -> Bags:
        columns, distinct = pd.factorize(np.array(list(chain.from_iterable(documents)), object), sort=True)
        rows = np.repeat(np.arange(len(documents)), [len(document) for document in documents])
        cells = np.ones(len(rows), np.float32), (rows, columns)
        words = sparse.csr_matrix(cells, shape=(len(documents), len(distinct)))
        return cls(words, Symbols.characters([f" {word} " for word in distinct]).count(low, high))

    def __getitem__(self, rows: Array) -> Bags:
        return Bags(self.words[rows], self.pieces)

    def counts(self) -> Counts:
        return Counts((self.words @ self.pieces.matrix).sorted_indices(), self.pieces.keys)
