"""The model arm of a draw: read the pool and its labels, rank, and take a varied batch."""

from collections.abc import Iterable
from itertools import tee
from math import ceil
from sys import intern
from typing import Any

import numpy as np
from scipy.special import log_expit
from threadpoolctl import threadpool_limits

from annotation.models import Item
from annotation.sampling.guided import aim_of
from annotation.schemes.loading import scheme_of
from annotation.schemes.tree import prefixes
from collection.lexicons.terms import active_rows, terms_hash
from collection.sampling.choosing import Frame
from collection.sampling.plan import OFFENSIVE, UNCERTAIN
from collection.sampling.selection import Cap, Numbers, in_turn
from collection.scanning import scan
from collection.splits import TRAIN
from modeling.loop.ranking import FAIR_SHARE, Ranker, TopicCap, best_first
from modeling.loop.vocabulary import Listed, Pool, Vocabulary


@threadpool_limits.wrap(limits=1)  # type: ignore[untyped-decorator]  # which leaves the votes a core, and is no slower
def guide(frame: Frame, candidates: Numbers, caps: list[Cap]) -> tuple[list[int], dict[str, Any]]:
    project, plan = frame.project, frame.plan
    scheme, aim, wanted = scheme_of(project), aim_of(project, plan.aim), min(plan.model, len(candidates))
    rows = (active_rows(lexicon).order_by("pk") for lexicon in project.lexicons.order_by("name"))
    terms = [Listed(*row) for its in rows for row in its.values_list(*Listed._fields)]
    pool = _read_pool(frame, terms)
    frame.progress.step("Ranking")
    labels = _training_labels(frame)
    examples = np.arange(len(frame.ids), pool.size)
    # The candidates come shuffled by the draw's seed, so their order seeds this too.
    ranker = Ranker(pool, np.random.RandomState(np.random.PCG64(candidates[:64])))

    def having(paths: Iterable[str]) -> Numbers:
        chosen = set(paths)
        return np.array([post for post, label in labels.items() if label in chosen], np.int64)

    offensive = {path for path in scheme.answers if scheme.is_offensive(path)}
    # A label that stops short may have both kinds below it.
    harmless = [path for path in scheme.answers if offensive.isdisjoint(scheme.leaves_under(path))]
    found, scores, word_scores = 0, np.zeros(pool.size), np.zeros(len(pool.prior))
    about_offence = aim in (OFFENSIVE, UNCERTAIN, *offensive)
    if about_offence:
        positives = np.r_[having(offensive), examples]
        found, (scores, word_scores) = len(positives), ranker.fit(positives, having(harmless))
        if aim == OFFENSIVE:  # the others need the scores as odds
            telling = ranker.telltales(positives, having(harmless))
            scores, word_scores = scores + ranker.posts @ telling, word_scores + telling
    how = {"aim": aim, "labels": len(labels), "terms": len(terms), "terms_hash": terms_hash(t.text for t in terms)}
    how["blind"] = not found and not (about_offence and pool.prior.any())
    if aim in scheme.answers:
        inside = {path for path in scheme.answers if aim in prefixes(path)}
        rivals = (offensive if about_offence else set(scheme.answers)) - inside - set(prefixes(aim))
        positives = np.r_[having(inside), examples]
        if len(positives) and rivals:
            within, words_within = ranker.fit(positives, having(rivals), among_all=False)
            scores, word_scores = log_expit(scores) + log_expit(within), word_scores + words_within
        how |= {"blind": how["blind"] and not len(positives), "of_aim": len(positives)}
    frame.progress.check()

    order: Iterable[int]
    if how["blind"]:
        order = map(int, candidates)
    elif aim == UNCERTAIN:
        order = map(int, best_first(-np.abs(scores), candidates))
    else:
        order = ranker.explore(scores, word_scores, np.array(list(labels), np.int64), candidates, wanted)
    first, again = tee(order)
    varied = [Cap(ceil(FAIR_SHARE * wanted), frame.author_of), TopicCap(ranker, wanted)]
    chosen = in_turn([first], wanted, [*caps, *varied])
    taken = set(chosen)  # where the pool has too little variety, the best of the rest fill the batch
    return chosen + in_turn([(post for post in again if post not in taken)], wanted - len(chosen), caps), how


def _read_pool(frame: Frame, terms: list[Listed]) -> Pool:
    """A row for each place of the frame, and then one for each example."""
    frame.progress.step("Reading texts for the model", len(frame.ids))
    vocabulary, done = Vocabulary(terms, frame.project.language), 0
    for page in scan(frame.pool, "text", progress=frame.progress):
        if page := frame.locate(page)[0]:
            texts, end = dict(page), int(np.searchsorted(frame.ids, page[-1][0])) + 1
            vocabulary.add([texts.get(post, "") for post in frame.ids[done:end].tolist()])  # it may be taken down
            done = end
    vocabulary.add([""] * (len(frame.ids) - done) + frame.plan.examples)
    return vocabulary.close()


def _training_labels(frame: Frame) -> dict[int, str]:
    """By place. A copy of a dev or test post is left out, as in a run."""
    gold = Item.objects.filter(round__in=frame.project.rounds.all(), is_gold=True, split=TRAIN)
    # Not in SQL: PostgreSQL reads a long NOT IN list again for every row.
    held = set(frame.project.posts.exclude(split__in=("", TRAIN)).values_list("group", flat=True))
    labelled = gold.order_by("post").values_list("post", "label", "post__group").iterator()
    rows, places = frame.locate([(post, intern(label)) for post, label, group in labelled if group not in held])
    return {int(place): label for place, (_, label) in zip(places, rows, strict=True)}
