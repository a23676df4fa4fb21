"""Ranking a pool by a logistic regression that starts from what the lexicons say. It knows nothing of Django."""

import heapq
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.random import RandomState
from scipy import optimize, sparse, special
from scipy.sparse.linalg import LinearOperator
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from collection.sampling.selection import Cap
from modeling.learning.ngrams import Array
from modeling.loop.vocabulary import Pool

TOPICS, TOPIC_POSTS = 40, 20_000
BACKGROUND, BACKGROUND_WEIGHT = 300, 0.5  # unlabelled posts that stand in as negatives
MOST_POSITIVE_WEIGHT = 8
CURIOSITY = 0.6
WEAR = 15  # a word that no label has tested loses most of its pull once it is in one in this many of a batch
FAIR_SHARE = 0.2  # of a batch, for one author or one word


class Ranker:
    """A post's score is the sum of its words' scores, shrunk for its length, plus that of its topics."""

    def __init__(self, pool: Pool, lots: RandomState) -> None:
        self.pool, self.lots = pool, lots
        lengths = np.diff(pool.posts.indptr) + 3
        shrink = ((lengths / lengths.mean()) ** -0.25).astype(np.float32)
        self.posts = sparse.csr_matrix(sparse.diags(shrink) @ pool.posts)
        self.topics = self._topics()

    def _topics(self) -> Array:
        """Latent semantic analysis, which lets a label speak for posts that share no word with its own."""
        pool = self.pool
        used = np.flatnonzero(pool.frequencies > 2)
        if min(len(used), pool.size) <= 2 * TOPICS:
            return np.zeros((pool.size, 0), np.float32)
        posts = pool.posts[:, used] @ sparse.diags(pool.rarity[used].astype(np.float32))
        some = normalize(posts[self.lots.permutation(pool.size)[:TOPIC_POSTS]])
        _, strengths, axes = randomized_svd(some, TOPICS, n_iter=2, random_state=self.lots)
        topics: Array = normalize(posts @ (axes.T / np.sqrt(strengths + 1e-6)), copy=False)
        topics -= topics.mean(axis=0)
        topics *= 0.5
        return topics

    def fit(self, positives: Array, negatives: Array, among_all: bool = True) -> tuple[Array, Array]:
        """The log odds of each post, and each word's part in them.

        `among_all` says that the positives are rare in the pool and use listed words, as offensive posts do.
        """
        prior = self.pool.prior * among_all
        if not len(positives) + len(negatives):
            return self.posts @ prior - 4, prior
        unlabelled = np.setdiff1d(np.arange(self.pool.size), np.r_[positives, negatives])
        background = self.lots.permutation(unlabelled)[: BACKGROUND * (among_all or not len(negatives))]
        rows, sizes = np.r_[positives, negatives, background], [len(positives), len(negatives), len(background)]
        balance = np.clip((sizes[1] + BACKGROUND_WEIGHT * sizes[2]) / max(sizes[0], 1), 1, MOST_POSITIVE_WEIGHT)
        truth, weights = np.repeat([1, 0, 0], sizes), np.repeat([balance, 1, BACKGROUND_WEIGHT], sizes)

        words = np.unique(self.posts[rows].indices)
        columns = np.unique(self.pool.features[words].indices)
        posts, features = self.posts[rows][:, words], self.pool.features[words][:, columns]
        dense = np.c_[self.topics[rows], np.full(len(rows), 10)]  # a large constant leaves the intercept nearly free
        solved = _logistic(posts, features, dense, posts @ prior[words], truth, weights)
        slopes = np.zeros(self.pool.features.shape[1], np.float32)
        slopes[columns], rest = solved[: len(columns)], solved[len(columns) :].astype(np.float32)
        word_scores = self.pool.features @ slopes + prior
        return self.posts @ word_scores + self.topics @ rest[:-1] + 10 * rest[-1], word_scores

    def telltales(self, positives: Array, negatives: Array) -> Array:
        """For each word: how much commoner its pieces are in the positives than in the pool.

        Like naive Bayes, this needs fewer positives than the regression does.
        """
        pool = self.pool
        found, missed = ((pool.posts[rows] @ pool.pieces).sign().sum(axis=0).A1 for rows in (positives, negatives))
        lift = np.log1p(found**2 / (1 + found) / (0.5 + missed + 0.03 * pool.piece_counts))
        scores: Array = 0.3 * (pool.pieces @ lift**2) / np.sqrt(pool.word_lengths)
        return scores

    def explore(
        self, scores: Array, word_scores: Array, labelled: Array, candidates: Array, wanted: int
    ) -> Iterator[int]:
        """The candidates from best to worst. A promising word that few labels have tested earns a try, but not many."""
        pull, untested = np.maximum(word_scores, 0), 1 / (1 + np.asarray(self.posts[labelled].sum(axis=0)).ravel())
        scores = scores + CURIOSITY * np.sqrt(self.posts @ (pull**2 * untested))
        order = best_first(scores, candidates)
        front = 8 * wanted
        worn, wear = np.zeros(len(pull)), untested * min(WEAR / wanted, 0.3)
        heap = [(-scores[post], place, post) for place, post in enumerate(order[:front].tolist())]
        while heap:  # scores only fall, so a post that still leads once its own is brought up to date is the best
            _, place, post = heapq.heappop(heap)
            words = self.words_of(post)
            now = worn[words].sum() - scores[post]
            if heap and now > heap[0][0]:
                heapq.heappush(heap, (now, place, post))
            else:
                yield post
                worn[words] += (pull[words] - worn[words]) * wear[words]
        yield from order[front:].tolist()

    def words_of(self, post: int) -> Array:
        words: Array = self.posts.indices[self.posts.indptr[post] : self.posts.indptr[post + 1]]
        return words


class TopicCap(Cap):
    """Lets a word into a fair share of a batch, and into more the commoner it is in the pool."""

    def __init__(self, ranker: Ranker, wanted: int) -> None:
        shares = FAIR_SHARE + (1 - FAIR_SHARE) * np.sqrt(ranker.pool.frequencies / ranker.pool.size)
        self.words_of, self.room = ranker.words_of, np.ceil(wanted * shares)

    def admits(self, post: int) -> bool:
        return bool(self.room[self.words_of(post)].all())

    def count(self, posts: Iterable[int]) -> None:
        for post in posts:
            self.room[self.words_of(post)] -= 1


def best_first(scores: Array, candidates: Array) -> Array:
    ordered: Array = candidates[np.argsort(-scores[candidates], kind="stable")]
    return ordered


def _logistic(
    posts: sparse.csr_matrix, features: sparse.csr_matrix, dense: Array, offsets: Array, truth: Array, weights: Array
) -> Array:
    """Ridge logistic regression on `[posts @ features, dense]`. scikit-learn's takes no offsets."""
    width, backwards = features.shape[1], (features.T, posts.T)

    def forward(slopes: Array) -> Array:
        return np.asarray(posts @ (features @ slopes[:width]) + dense @ slopes[width:])

    def back(errors: Array) -> Array:
        return np.concatenate([backwards[0] @ (backwards[1] @ errors), errors @ dense])

    def loss(slopes: Array) -> tuple[float, Array]:
        odds = forward(slopes) + offsets
        value = weights @ (np.logaddexp(0, odds) - truth * odds) + slopes @ slopes / 2
        return value, back(weights * (special.expit(odds) - truth)) + slopes

    def curvature(slopes: Array) -> LinearOperator:
        chances = special.expit(forward(slopes) + offsets)
        spread = weights * chances * (1 - chances)
        return LinearOperator((len(slopes),) * 2, lambda step: back(spread * forward(step)) + step, dtype=float)

    start = np.zeros(width + dense.shape[1])
    found = optimize.minimize(loss, start, method="Newton-CG", jac=True, hess=curvature, options={"xtol": 1e-4})
    return np.asarray(found.x)
