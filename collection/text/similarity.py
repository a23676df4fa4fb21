"""Near copies: texts that share four fifths of their word pairs. MinHash proposes, and an exact count decides."""

import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh32_digest

from collection.text.tokens import ChunkCache, token_line

Numbers = NDArray[np.int64]

SHARED = 0.8  # Jaccard similarity
FEWEST_WORDS = 8  # in a shorter text every word matters, so all must be the same
BANDS, ROWS = 10, 4  # a pair at the threshold is proposed with probability 0.995
AT_ONCE = 4096  # texts or pairs in one array operation
_MIX = np.uint32(0x9E3779B1)


def _counts(token: str) -> bool:
    """Words and emoji count. Punctuation, addresses and what stands for them do not."""
    if len(token) == 1:
        return token.isalnum() or unicodedata.category(token) == "So"
    return token not in ("rt", "url") and not any(mark in token for mark in "@/.")


def _word_hashes(chunk: str) -> bytes:
    return b"".join([xxh32_digest(token.encode()) for token in token_line(chunk).split() if _counts(token)])


def _scramble(values: NDArray[np.uint32]) -> NDArray[np.uint32]:
    values = values * _MIX
    return values ^ (values >> np.uint32(15))


class NearCopies:
    """Add texts batch by batch, then ask for the clusters. It keeps four bytes for each word."""

    def __init__(self) -> None:
        self._hashes = ChunkCache(_word_hashes)
        self._pairs = bytearray()
        self._sizes: list[Numbers] = []

    def add(self, texts: Sequence[str]) -> None:
        coded = [b"".join(map(self._hashes.__getitem__, text.split())) for text in texts]
        # A short text becomes the one pair (itself, itself).
        coded = [code if len(code) >= 4 * FEWEST_WORDS or not code else xxh32_digest(code) * 2 for code in coded]
        words = np.frombuffer(b"".join(coded), ">u4").astype(np.uint32)
        owners = np.repeat(np.arange(len(texts)), [len(code) // 4 for code in coded])
        pairs = _scramble(_scramble(words[:-1]) + words[1:])
        keys = np.sort((owners[1:] << 32 | pairs)[owners[1:] == owners[:-1]])
        keys = keys[np.diff(keys, prepend=-1) != 0]
        self._pairs += keys.astype(np.uint32).tobytes()
        self._sizes.append(np.bincount(keys >> 32, minlength=len(texts)))

    def clusters(self, groups: Numbers, advance: Callable[[], None] = lambda: None) -> Numbers:
        """Merge the texts' groups where near copies link them. A merged group takes the lowest of its numbers."""
        self._hashes.clear()
        pairs, sizes = np.frombuffer(self._pairs, np.uint32), np.concatenate(self._sizes)
        starts = np.cumsum(sizes) - sizes
        names, group_of = np.unique(groups, return_inverse=True)
        roots = np.arange(len(names))
        worded = np.flatnonzero(sizes)
        for band in range(BANDS if len(worded) else 0):
            keys = np.concatenate([_band(pairs, starts[part], sizes[part], band) for part in _parts(worded)])
            order = np.argsort(keys, kind="stable")
            keys, texts = keys[order], worded[order]
            follows = np.flatnonzero(keys[1:] == keys[:-1]) + 1
            # Each meets only its neighbour and its bucket's first, so a crowded bucket costs no more than its size.
            for others in (np.searchsorted(keys, keys[follows]), follows - 1):
                one, other = texts[follows], texts[others]
                apart = np.flatnonzero(roots[group_of[one]] != roots[group_of[other]])
                alike = [part[_alike(pairs, starts, sizes, one[part], other[part])] for part in _parts(apart)]
                if alike:
                    linked = np.concatenate(alike)
                    roots = _join(roots, group_of[one[linked]], group_of[other[linked]])
            advance()
        return names[roots[group_of]]


def _parts(values: Numbers) -> list[Numbers]:
    return [values[at : at + AT_ONCE] for at in range(0, len(values), AT_ONCE)]


def _band(pairs: NDArray[np.uint32], starts: Numbers, sizes: Numbers, band: int) -> NDArray[np.uint64]:
    """Some minimum hashes of each of these adjacent texts, rolled into one number."""
    stretch = pairs[starts[0] : starts[-1] + sizes[-1]]
    keys = np.zeros(len(starts), np.uint64)
    for row in range(ROWS):
        factor = int.from_bytes(xxh32_digest(bytes([band, row]))) | 1
        keys = keys * np.uint64(0x100000001B3) + np.minimum.reduceat(stretch * np.uint32(factor), starts - starts[0])
    return keys


def _alike(
    pairs: NDArray[np.uint32], starts: Numbers, sizes: Numbers, one: Numbers, other: Numbers
) -> NDArray[np.bool_]:
    def keys(texts: Numbers) -> Numbers:
        counts = sizes[texts]
        places = np.repeat(starts[texts] - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
        return np.asarray(np.repeat(np.arange(len(texts)) << 32, counts) | pairs[places])

    both = np.sort(np.concatenate([keys(one), keys(other)]), kind="stable")  # merges two sorted runs
    shared = np.bincount(both[1:][both[1:] == both[:-1]] >> 32, minlength=len(one))
    return shared / (sizes[one] + sizes[other] - shared) >= SHARED


def _join(roots: Numbers, one: Numbers, other: Numbers) -> Numbers:
    while (apart := roots[one] != roots[other]).any():
        one, other = roots[one[apart]], roots[other[apart]]
        np.minimum.at(roots, np.maximum(one, other), np.minimum(one, other))
        while (roots[roots] != roots).any():
            roots = roots[roots]
    return roots
