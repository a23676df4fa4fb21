"""Emerging keywords and naive Bayes EM: algorithm 4 of Nahar et al. (2014)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from collection.text.matching import Matcher
from modeling.detection.methods.base import Posts
from modeling.detection.methods.terms import STEMS, TermDetector
from modeling.learning.ngrams import Array

TOP_TERMS = 20
MOST_STEPS, SETTLED = 30, 1e-3
FEWEST_POSITIVES, LEAST_LIFT = 3, 5  # for a word to be offered


class Emerging(TermDetector):
    def judge_one(self, session: Posts) -> Array:
        positives, counts = self.count([*self.examples, *self.confirmed]), self.count(session.texts)
        listed = np.asarray(self.count(self.matcher.terms).sum(axis=0)).ravel() > 0
        weights = term_weights(positives, self.idf) * ~listed
        top = np.argsort(-weights, kind="stable")[:TOP_TERMS]
        listed[top[weights[top] > 0]] = True
        likeness = self.weigh(counts) @ (listed * self.idf)  # the cosine, but for a factor that cancels
        beliefs = likeness / (likeness.max() or 1)
        kept = np.flatnonzero(self.idf)
        return refine(counts[:, kept], beliefs, positives[:, kept], self.count(self.refuted)[:, kept])


def term_weights(positives: sparse.csr_matrix, idf: Array) -> Array:
    """Each count is divided by the largest in its post, so that no post weighs much more than another."""
    largest = positives.max(axis=1).toarray().ravel().clip(1)
    return np.asarray(positives.T @ (1 / largest) * idf)


def refine(
    counts: sparse.csr_matrix, beliefs: Array, positives: sparse.csr_matrix, negatives: sparse.csr_matrix
) -> Array:
    """Multinomial naive Bayes by EM, from a first belief about each post. The known posts keep their class."""
    known = [1 + np.asarray(posts.sum(axis=0)).ravel() for posts in (positives, negatives)]
    for _ in range(MOST_STEPS):
        inside, outside = known[0] + counts.T @ beliefs, known[1] + counts.T @ (1 - beliefs)
        prior = np.log((beliefs.sum() + 1) / ((1 - beliefs).sum() + 1))
        before, beliefs = (
            beliefs,
            special.expit(prior + counts @ np.log(inside / inside.sum() * outside.sum() / outside)),
        )
        if np.abs(beliefs - before).max() < SETTLED:
            break
    return beliefs


class Keyword(NamedTuple):
    word: str
    positives: int  # how many of them hold it
    lift: float  # how much commoner it is there than in the stream


def emerging_keywords(positives: Sequence[str], stream: Sequence[str], listed: Matcher, language: str) -> list[Keyword]:
    """The weightiest words of the positives that the list lacks and the stream seldom has. They are not stemmed."""
    profile = replace(STEMS, stem=False)
    posts = list(map(set, profile.tokenise(positives, language)))
    inside = Counter(chain.from_iterable(posts))
    outside = Counter(chain.from_iterable(map(set, profile.tokenise(stream, language))))
    shares = {word: (outside[word] + 1) / (len(stream) + 1) for word in sorted(inside)}
    words = [Keyword(word, inside[word], inside[word] / len(posts) / share) for word, share in shares.items()]
    words = [each for each in words if each.positives >= FEWEST_POSITIVES and each.lift >= LEAST_LIFT]
    words.sort(key=lambda each: each.positives * np.log(shares[each.word]))
    return [each for each in words if len(each.word) <= 40 and not listed.found(each.word)][:TOP_TERMS]
