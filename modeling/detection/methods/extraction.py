"""Making a training set from positives and an unlabelled session, after Fung et al. (2006)."""

import numpy as np
from scipy import sparse

from modeling.learning.ngrams import Array

NEGATIVE, UNDECIDED, POSITIVE = -1, 0, 1


def core_terms(positives: sparse.csr_matrix, session: sparse.csr_matrix) -> Array:
    """A term's strength is its scaled frequency in the positives less that in the session. Core ones beat the mean."""
    inside, outside = (np.bincount(posts.indices, minlength=posts.shape[1]) for posts in (positives, session))
    if not inside.any():
        return inside > 0
    known = inside + outside > 0

    def scaled(counts: Array) -> Array:
        return np.asarray((counts - counts[known].min()) / max(np.ptp(counts[known]), 1))

    strength = scaled(inside) - scaled(outside)
    return np.asarray((inside > 0) & (strength > strength[inside > 0].mean()))


def extract(positives: sparse.csr_matrix, session: sparse.csr_matrix, has_keyword: Array) -> Array:
    """Posts with no core term and no keyword are reliable negatives. Both sets are then enlarged from the rest.

    A post joins a set if it leans to that set's centre by more than the set's own members do on average.
    """
    reliable = (session @ core_terms(positives, session) == 0) & ~has_keyword
    direction = _centre(positives) - _centre(session[reliable])
    leaning = session @ direction
    verdicts = np.where(leaning > max((positives @ direction).mean(), 0), POSITIVE, UNDECIDED)
    if reliable.any():
        verdicts[reliable | (leaning < leaning[reliable].mean())] = NEGATIVE
    return np.asarray(verdicts)


def _centre(posts: sparse.csr_matrix) -> Array:
    total = np.asarray(posts.sum(axis=0)).ravel()
    return np.asarray(total / (np.linalg.norm(total) or 1))
