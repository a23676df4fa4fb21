"""The lots of a draw. It knows nothing of Django, and uses `RandomState`, whose numbers NumPy never changes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray

Numbers = NDArray[np.int64]


def one_per_group(candidates: Numbers, groups: Numbers, lots: RandomState) -> tuple[Numbers, Numbers]:
    """One candidate from each group, at random, and how many candidates it stands for."""
    shuffled = lots.permutation(candidates)
    _, first, sizes = np.unique(groups[shuffled], return_index=True, return_counts=True)
    return shuffled[first], sizes


def by_size(sizes: Numbers, wanted: int, lots: RandomState) -> tuple[Numbers, NDArray[np.float64]]:
    """Draw groups in proportion to their size, by systematic sampling in random order. Returns exact probabilities.

    Drawn with equal chances, a retweet storm would usually be missed, and with it a large part of the pool.
    """
    rest, certain = lots.permutation(len(sizes)), list[int]()
    wanted = min(wanted, len(sizes))
    while len(rest) and (large := sizes[rest] * wanted >= sizes[rest].sum()).any():
        certain.extend(rest[large])
        rest, wanted = rest[~large], wanted - int(large.sum())
    total = max(int(sizes[rest].sum()), 1)
    points = lots.randint(total, dtype=np.int64) + total * np.arange(wanted)
    drawn = rest[np.searchsorted(np.cumsum(sizes[rest] * wanted), points, side="right")]
    probabilities = np.concatenate([np.ones(len(certain)), sizes[drawn] * wanted / total])
    return np.concatenate([np.array(certain, np.int64), drawn]), probabilities


class Cap:
    """Lets each key, such as an author or a term, into at most so many posts."""

    def __init__(self, most: int, keys_of: Callable[[int], Iterable[Hashable]]) -> None:
        self.most, self.keys_of = most, keys_of
        self.used: Counter[Hashable] = Counter()

    def admits(self, post: int) -> bool:
        return all(self.used[key] < self.most for key in self.keys_of(post))

    def count(self, posts: Iterable[int]) -> None:
        self.used.update(key for post in posts for key in self.keys_of(post))

    def could_bind(self, posts: Iterable[int]) -> bool:
        counts = self.used + Counter(key for post in posts for key in self.keys_of(post))
        return max(counts.values(), default=0) > self.most


def in_turn(queues: Sequence[Iterable[int]], wanted: int, caps: Sequence[Cap]) -> list[int]:
    """Take from each queue in turn its next post that the caps admit. A queue that runs out drops out."""
    taken: dict[int, None] = {}

    def turns() -> Iterator[int]:
        left = [iter(queue) for queue in queues]
        while left:
            for queue in left.copy():
                post = next((p for p in queue if p not in taken and all(cap.admits(p) for cap in caps)), None)
                if post is None:
                    left.remove(queue)
                else:
                    yield post

    for post in islice(turns(), wanted):
        taken[post] = None
        for cap in caps:
            cap.count([post])
    return list(taken)


def by_category(posts: Iterable[int], categories_of: Callable[[int], Iterable[str]]) -> list[list[int]]:
    queues = defaultdict(list)
    for post in posts:
        for category in categories_of(post):
            queues[category].append(post)
    return [queues[category] for category in sorted(queues)]
