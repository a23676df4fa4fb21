"""From a plan to the posts that it draws. The pool is held as a few numbers for each post, never as text."""

from array import array
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from django.db.models import QuerySet
from xxhash import xxh3_64_intdigest

from collection.lexicons.terms import active_terms, record_of
from collection.models import Lexicon, Origin, Post
from collection.sampling.filters import passing
from collection.sampling.plan import FILTERS, Plan
from collection.sampling.selection import Cap, Numbers, by_category, by_size, in_turn, one_per_group
from collection.scanning import scan
from collection.splits import TEST
from collection.text.matching import Matcher
from tiebreak.progress import Progress
from tiebreak.projects.models import Project


class Choice(NamedTuple):
    post_id: int
    arm: str
    terms: list[str] | None
    probability: float | None
    group_size: int


@dataclass
class Drawn:
    choices: list[Choice] = field(default_factory=list)
    arms: dict[str, dict[str, Any]] = field(default_factory=dict)  # the record of each


class Frame:
    """The pool at the moment of a draw. A post is known by its place in these arrays."""

    def __init__(
        self, project: Project, pool: QuerySet[Post], taken: QuerySet[Post], plan: Plan, progress: Progress
    ) -> None:
        self.project, self.pool, self.plan, self.progress = project, pool, plan, progress
        progress.step("Reading the pool", pool.count())
        self.ids, self.groups, origins = _columns(pool, "group", "origin", progress=progress)
        keyword_origins = project.origins.filter(strategy=Origin.Strategy.KEYWORD).values_list("pk", flat=True)
        self.by_keyword = np.isin(origins, list(keyword_origins))
        self.free = ~np.isin(self.groups, _columns(taken, "group")[1])
        self.passes = np.ones(len(self.ids), np.bool_)
        self.authors = np.zeros(len(self.ids), np.int64)  # 0: not known
        self.term_counts = np.zeros(len(self.ids), np.int64)
        self._terms = array("i")

    def read(self, matcher: Matcher | None) -> None:
        """Apply the filters and the lexicon."""
        by_author = self.plan.per_author or self.plan.model
        if not (matcher or by_author or self.plan.given().keys() & FILTERS):
            return
        self.progress.step("Matching the lexicon" if matcher else "Filtering", len(self.ids))
        self.passes[:] = False
        for rows in passing(self.pool, self.plan, "author", *["text"] * bool(matcher), progress=self.progress):
            rows, places = self.locate(rows)
            self.passes[places] = True
            if by_author:
                self.authors[places] = [xxh3_64_intdigest(row[1].encode()) >> 1 if row[1] else 0 for row in rows]
            if matcher:
                matches = [matcher.numbers(row[2]) for row in rows]
                self.term_counts[places] = list(map(len, matches))
                self._terms.extend([number for numbers in matches for number in numbers])
        self._term_ends = np.cumsum(self.term_counts)

    def locate(self, rows: list[tuple[Any, ...]]) -> tuple[list[tuple[Any, ...]], Numbers]:
        """Those of the rows `(pk, ...)` that are in the frame, and their places."""
        ids = np.array([row[0] for row in rows], np.int64)
        places = np.searchsorted(self.ids, ids).clip(max=len(self.ids) - 1)
        known = self.ids[places] == ids  # an import may have finished since the first reading
        return [row for row, keep in zip(rows, known, strict=True) if keep], places[known]

    def take(self, posts: Numbers | list[int]) -> Numbers:
        """Put the groups of these posts out of a later arm's reach. Returns their sizes."""
        groups, theirs = np.sort(self.groups), self.groups[posts]
        self.free &= ~np.isin(self.groups, theirs)
        return np.searchsorted(groups, theirs, "right") - np.searchsorted(groups, theirs)

    def terms_of(self, post: int) -> list[int]:
        end = self._term_ends[post]
        return sorted(self._terms[end - self.term_counts[post] : end])

    def author_of(self, post: int) -> list[int]:
        return [author] if (author := int(self.authors[post])) else []


# Given the candidates in random order: the posts that a model picks among them, and a record of how.
Guide = Callable[[Frame, Numbers, list[Cap]], tuple[list[int], dict[str, Any]]]


def _columns(posts: QuerySet[Post], *fields: str, progress: Progress | None = None) -> list[Numbers]:
    pages = [np.array(rows, np.int64) for rows in scan(posts, *fields, progress=progress)]
    return list(np.concatenate([np.empty((0, 1 + len(fields)), np.int64), *pages]).T.copy())


def choose(frame: Frame, lexicon: Lexicon | None, seed: int, guide: Guide | None = None) -> Drawn:
    """The random arm goes first, so that no other takes nothing out of its reach."""
    plan, drawn = frame.plan, Drawn()
    lots = np.random.RandomState(np.random.PCG64(seed))
    terms = active_terms(lexicon) if lexicon else {}
    matcher = Matcher(terms, lexicon.project.language) if lexicon else None
    frame.read(matcher)
    frame.progress.step("Drawing")
    caps = [Cap(plan.per_author, frame.author_of)] if plan.per_author else []
    if plan.random:
        _random_arm(frame, caps, lots, drawn)
    if lexicon and matcher:
        _lexicon_arm(frame, caps, lots, drawn, matcher.terms, terms)
        drawn.arms["lexicon"]["lexicon"] = record_of(lexicon)
    if plan.model:
        assert guide
        _model_arm(frame, caps, lots, drawn, guide)
    drawn.choices = [drawn.choices[place] for place in lots.permutation(len(drawn.choices))]
    return drawn


def _random_arm(frame: Frame, caps: list[Cap], lots: np.random.RandomState, drawn: Drawn) -> None:
    plan, eligible = frame.plan, frame.free & frame.passes
    set_aside = 0
    if not plan.sources and (frame.passes & ~frame.by_keyword).any():
        set_aside = int((eligible & frame.by_keyword).sum())
        eligible &= ~frame.by_keyword
    posts, sizes = one_per_group(np.flatnonzero(eligible), frame.groups, lots)
    capped = any(cap.could_bind(posts) for cap in caps)
    if capped:
        order = posts[np.argsort(lots.standard_exponential(len(posts)) / sizes)]
        chosen = np.flatnonzero(np.isin(posts, in_turn([order], plan.random, caps)))
        chances, spread = [None] * len(chosen), 0.0
    else:
        chosen, probabilities = by_size(sizes, plan.random, lots)
        chances, spread = probabilities.tolist(), float(((sizes[chosen] / probabilities) ** 2).sum())
        for cap in caps:
            cap.count(posts[chosen])
    missed = (frame.free & ~frame.by_keyword & ~eligible).any()
    drawn.arms["random"] = {
        "wanted": plan.random,
        "drawn": len(chosen),
        "groups": len(posts),
        "posts": int(eligible.sum()),
        "keyword_posts_left_out": set_aside,
        "capped": capped,
        "filtered": bool(missed),
        "taken_before": int((~frame.free & ~frame.by_keyword).sum()),
        "squared_weights": round(spread, 3),
    }
    for post, chance, size in zip(posts[chosen], chances, sizes[chosen], strict=True):
        drawn.choices.append(Choice(int(frame.ids[post]), "random", None, chance, int(size)))
    frame.take(posts[chosen])


def _lexicon_arm(
    frame: Frame,
    caps: list[Cap],
    lots: np.random.RandomState,
    drawn: Drawn,
    terms: list[str],
    categories: dict[str, list[str]],
) -> None:
    plan, eligible = frame.plan, frame.free & (frame.term_counts > 0)
    posts = lots.permutation(one_per_group(np.flatnonzero(eligible), frame.groups, lots)[0])
    if plan.term_share:
        caps = [*caps, Cap(max(1, int(round(plan.term_share * plan.size, 6))), frame.terms_of)]
    idle = [cap for cap in caps if not cap.could_bind(posts)]
    caps = [cap for cap in caps if cap not in idle]

    def categories_of(post: int) -> set[str]:
        return {category for number in frame.terms_of(post) for category in categories[terms[number]]}

    chosen = in_turn(by_category(posts.tolist(), categories_of) if plan.balance else [posts], plan.size, caps)
    for cap in idle:
        cap.count(chosen)
    chance = None if caps or plan.balance else len(chosen) / max(len(posts), 1)
    record = {"wanted": plan.size, "drawn": len(chosen), "groups": len(posts), "posts": int(eligible.sum())}
    drawn.arms["lexicon"] = record | {"capped": bool(caps)}
    for post, size in zip(chosen, frame.take(chosen), strict=True):
        matched = [terms[number] for number in frame.terms_of(post)]
        drawn.choices.append(Choice(int(frame.ids[post]), "lexicon", matched, chance, int(size)))


def _model_arm(frame: Frame, caps: list[Cap], lots: np.random.RandomState, drawn: Drawn, guide: Guide) -> None:
    in_test = np.isin(frame.groups, _columns(frame.project.posts.filter(split=TEST), "group")[1])
    eligible = frame.free & frame.passes & ~in_test
    posts = lots.permutation(one_per_group(np.flatnonzero(eligible), frame.groups, lots)[0])
    chosen, how = guide(frame, posts, caps) if len(posts) else ([], {})
    record = {"wanted": frame.plan.model, "drawn": len(chosen), "groups": len(posts), "posts": int(eligible.sum())}
    lexicons = [record_of(lexicon) for lexicon in frame.project.lexicons.order_by("name")]
    drawn.arms["model"] = record | how | {"lexicons": [each for each in lexicons if each["terms"]]}
    for post, size in zip(chosen, frame.take(chosen), strict=True):
        drawn.choices.append(Choice(int(frame.ids[post]), "model", None, None, int(size)))
