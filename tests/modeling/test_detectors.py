"""The mathematics of stream detection."""

import io
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from collection.text.matching import Matcher
from modeling.detection.methods import adaptive, ensemble, sessions
from modeling.detection.methods.base import FLAGGED, Posts
from modeling.detection.methods.catalogue import DETECTORS
from modeling.detection.methods.emerging import emerging_keywords, refine
from modeling.detection.methods.extraction import NEGATIVE, POSITIVE, UNDECIDED, core_terms, extract
from modeling.models import Detection
from tests.support.streams import RUDE, examples, stream


def in_sessions(texts, size=200):
    return [Posts(np.arange(len(texts))[at : at + size], texts[at : at + size]) for at in range(0, len(texts), size)]


def test_every_method_on_offer_is_built():
    assert list(DETECTORS) == Detection.Method.values


@pytest.mark.parametrize("method", DETECTORS)
def test_a_detector_ranks_offensive_posts_first_and_goes_on_after_a_restart(method):
    texts, truth = stream(600)
    parts, truth = in_sessions(texts), np.array(truth)
    whole, first, second = (DETECTORS[method](examples(), ["clown"], "en") for _ in range(3))
    scores = whole.judge(parts)
    assert ((scores >= 0) & (scores <= 1)).all()
    assert (scores[truth, None] > scores[~truth]).mean() > (0.75 if method == "emerging" else 0.9)  # EM drifts

    np.testing.assert_allclose(first.judge(parts[:2]), scores[:400])  # so no later session had a say
    np.savez(stored := io.BytesIO(), **first.state(), allow_pickle=False)
    state = dict(np.load(io.BytesIO(stored.getvalue())))
    assert {array.dtype.kind for array in state.values()} <= set("bif")
    second.restore(state, lambda ids: [texts[number] for number in ids])
    np.testing.assert_allclose(second.judge(parts[2:]), scores[400:], atol=1e-6)


@pytest.mark.parametrize("method", ["adaptive", "ensemble", "emerging"])
@pytest.mark.parametrize("texts", [["hello"], ["", "?!"], ["clown"] * 3, ["سلام دوست من", "😀", "a" * 2000]])
@pytest.mark.parametrize("given", [["you clown", "a dimwit"], ["?", "@someone"]])
def test_odd_sessions_get_scores(method, texts, given):
    scores = DETECTORS[method](given, [], "en").judge(in_sessions(texts))
    assert scores.shape == (len(texts),)
    assert np.isfinite(scores).all()


@pytest.mark.parametrize("every", [10, 100])
def test_the_threshold_finds_the_offensive_share_by_itself(every):
    texts, truth = stream(1000, every=every)
    flags = adaptive.Adaptive(examples(), [], "en").judge(in_sessions(texts, 1000)) >= FLAGGED
    assert flags.tolist() == truth


def test_annotators_teach_new_words_and_correct_mistakes():
    detector, seen = adaptive.Adaptive(examples(), [], "en"), stream(500)[0]
    new, harmless = (stream(20, seed=1, rude=[words], every=1)[0] for words in ("nitwit", "circus clown show"))
    later = in_sessions([*stream(200, seed=2)[0], "kala nitwit tora", "kala circus clown show tora"], 300)
    assert (detector.judge([*in_sessions(seen), *later])[-2:] >= FLAGGED).tolist() == [False, True]
    detector.learn(new, harmless)
    assert (detector.judge(later)[-2:] >= FLAGGED).tolist() == [True, False]


def test_the_threshold_lets_a_few_posts_through_and_follows_the_annotators():
    unlabelled = np.linspace(-9, -3, 1000)
    assert (unlabelled >= adaptive.choose_threshold(np.array([4.0, 5.0]), unlabelled)).sum() == 3
    many, none = np.zeros(200), np.zeros(0)
    assert (
        adaptive.corrected(0, many, none) < adaptive.corrected(0, none, none) == 0 < adaptive.corrected(0, none, many)
    )
    assert adaptive.corrected(1, many[:60], many[:140]) == pytest.approx(0, abs=0.1)


def test_examples_that_look_like_the_stream_do_not_flag_most_of_it():
    for seed in range(10):
        random = np.random.default_rng(seed)
        given, unlabelled = random.normal(size=60), random.normal(size=5000)
        assert (unlabelled >= adaptive.choose_threshold(given, unlabelled)).mean() <= 0.5


def test_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(adaptive, "MEMORY", 150)
    monkeypatch.setattr(ensemble, "ENSEMBLE_SIZE", 3)
    monkeypatch.setattr(ensemble, "MOST_DETECTED", 5)
    one, other = adaptive.Adaptive(examples(), [], "en"), ensemble.Ensemble(examples(), [], "en")
    for detector in (one, other):
        detector.judge(in_sessions(stream(500)[0], 100))
    assert one.memory.ids.tolist() == list(range(350, 500))
    assert (len(other.members), len(other.extracted), len(other.detected)) == (3, 3, 5)


def test_a_weak_member_sinks_in_rank():
    detector = ensemble.Ensemble(examples(), [], "en")
    detector.members = np.full((1, detector.members.shape[1]), -1, np.float32)
    detector.judge(in_sessions(stream(200)[0]))
    assert [(member == -1).all() for member in detector.members] == [False, False, True]


def test_reliable_negatives_have_no_core_term_and_no_keyword():
    positives = sparse.csr_matrix([[0.6, 0.8, 0], [1, 0, 0], [1, 0, 0]])
    session = sparse.csr_matrix([[0, 1, 0], [0, 0.6, 0.8], [0, 1, 0], [1, 0, 0], [0.6, 0.8, 0], [0, 1, 0]])
    assert core_terms(positives, session).tolist() == [True, False, False]
    verdicts = extract(positives, session, np.array([0, 1, 0, 0, 0, 0], bool))
    assert verdicts.tolist() == [NEGATIVE, UNDECIDED, NEGATIVE, POSITIVE, UNDECIDED, NEGATIVE]


def test_em_spreads_belief_to_words_that_go_with_the_known_ones():
    counts = sparse.csr_matrix([[2, 2, 0]] * 5 + [[0, 3, 0]] + [[0, 0, 3]] * 10)
    none = sparse.csr_matrix((0, 3))
    beliefs = refine(counts, np.r_[np.ones(5), np.zeros(11)], sparse.csr_matrix([[3, 0, 0]]), none)
    assert (beliefs > 0.5).tolist() == [True] * 6 + [False] * 10


def test_emerging_keywords_are_those_that_the_list_lacks():
    found = emerging_keywords(examples(100), stream(2000)[0], Matcher(["Clown"]), "en")
    assert {each.word for each in found} == set(RUDE) - {"clown"}


@given(st.lists(st.tuples(st.none() | st.integers(0, 50), st.integers(1, 150)), max_size=8), st.booleans())
def test_sessions_cover_the_stream_in_order(bursts, whole):
    times = np.array([np.nan if at is None else at for at, count in bursts for _ in range(count)], float)
    cuts = list(sessions.cut(times, 10, 120, whole))
    assert all(one.stop == other.start for one, other in pairwise([slice(0, 0), *cuts]))
    assert all(each.stop - each.start >= sessions.FEWEST for each in (cuts[:-1] if whole else cuts))
    assert not whole or sum(each.stop - each.start for each in cuts) == len(times)


def test_sessions_go_by_time_or_else_by_count():
    def sizes(times, seconds=120, whole=True):
        return [each.stop - each.start for each in sessions.cut(np.array(times, float), seconds, 200, whole)]

    assert sizes([*range(300), *[np.nan] * 250]) == [120, 120, 100, 200, 10]
    assert sizes(range(300), whole=False) == [120, 120]
    assert sizes(range(300), seconds=0) == [200, 100]
    assert sizes(range(0, 250_000, 1000)) == [100, 100, 50]
    assert sizes([0] * 10_001) == [10_000, 1]
    assert sizes([9e9, *range(299)], whole=False) == [121, 120]
