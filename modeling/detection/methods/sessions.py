"""Cutting a stream into sessions."""

from collections.abc import Iterator

import numpy as np

from modeling.learning.ngrams import Array

FEWEST, MOST = 100, 10_000  # posts in a session that is cut by time: enough to learn from, and few enough to hold


def cut(times: Array, seconds: float, size: int, whole: bool) -> Iterator[slice]:
    """By time, or `size` posts at a time where `times` are NaN or `seconds` is 0.

    The last session is held back while more posts may yet join it, unless the stream is `whole`.
    """
    start = 0
    while start < len(times):
        end = start + size
        if seconds and not np.isnan(times[start]):
            # A live post may claim any time, so neither the first one nor their order is relied on.
            closing = np.nanmin(times[start : start + FEWEST]) + seconds
            later = np.flatnonzero(~(times[start + FEWEST : start + MOST] < closing))
            end = start + (FEWEST + int(later[0]) if len(later) else MOST)
        if end <= len(times) or whole:
            yield slice(start, min(end, len(times)))
        start = end
