import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as reference

from modeling.learning.ensembles import Ensemble
from modeling.learning.metrics import calibration, details, headline, macro_f1, paired_test


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3)), min_size=1, max_size=40))
@pytest.mark.filterwarnings("ignore")
def test_scores_equal_scikit_learns(rows):
    gold, predicted = np.array(rows).T
    ours = details(gold, predicted, None, list("abcd"))
    assert macro_f1(gold, predicted) == pytest.approx(reference.f1_score(gold, predicted, average="macro"))
    assert ours["weighted_f1"] == pytest.approx(reference.f1_score(gold, predicted, average="weighted"))
    kappa = reference.cohen_kappa_score(gold, predicted)
    assert ours["kappa"] == (None if np.isnan(kappa) else pytest.approx(kappa))


def test_rates_by_hand_and_undefined_ones():
    gold, predicted = np.array([0, 0, 0, 1, 1]), np.array([0, 0, 1, 1, -1])
    chances = np.array([0.1, 0.2, 0.6, 0.9, 0.4])
    scores = details(gold, predicted, np.c_[1 - chances, chances, 0 * chances], ["a", "b", "c"])
    expected = {"name": "b", "items": 2, "precision": 0.5, "recall": 0.5, "f1": 0.5, "false_positive_rate": 1 / 3}
    assert scores["classes"][1] == pytest.approx(expected | {"auc": 5 / 6})
    assert [scores["classes"][2][key] for key in ("precision", "recall", "f1", "auc")] == [None] * 4
    assert scores["confusion"][1] == [0, 1, 0, 1]


def noisy(gold, accuracy, seed):
    return np.where(np.random.default_rng(seed).random(len(gold)) < accuracy, gold, 1 - gold)


def test_the_interval_has_the_textbook_width_and_copies_do_not_narrow_it():
    gold = np.arange(400) % 2
    predicted, groups = noisy(gold, 0.8, 0), np.arange(400)
    low, high = headline(gold, predicted, groups, 2)["macro_f1_interval"]
    assert high - low == pytest.approx(2 * 1.96 * np.sqrt(0.8 * 0.2 / 400), rel=0.12)
    copied = headline(*(np.tile(each, 5) for each in (gold, predicted, groups)), 2)
    assert copied["macro_f1_interval"] == pytest.approx([low, high], abs=0.005)


def test_the_paired_test_finds_a_real_gap_and_seldom_a_false_one():
    gold, groups = np.arange(300) % 2, np.arange(300)
    real = paired_test(gold, noisy(gold, 0.9, 0), noisy(gold, 0.7, 1), groups, 2)
    assert real["p"] < 0.01
    assert 0 < real["interval"][0] < real["difference"] < real["interval"][1]
    assert paired_test(gold, gold, gold, groups, 2)["p"] == 1
    ps = [paired_test(gold, noisy(gold, 0.8, n), noisy(gold, 0.8, 99 + n), groups, 2)["p"] for n in range(60)]
    assert np.mean(np.array(ps) < 0.05) <= 0.12
    assert 0.35 < np.mean(ps) < 0.65


def opinions(**chances):
    return {name: np.c_[1 - np.array(values), values] for name, values in chances.items()}


def joined(rule, training, y, new, families=None, **options):
    ensemble = Ensemble(rule, families or dict.fromkeys(training, "classical"), **options)
    ensemble.fit(training, np.array(y), np.arange(len(y)))
    return ensemble, *ensemble.join(new, np.full(len(next(iter(new.values()))), -1))


def test_voting_rules():
    training = opinions(good=[0, 0, 1, 1], poor=[1, 1, 0, 1], worse=[1, 1, 0, 0])
    new = opinions(good=[0.6, 0.99], poor=[0.1, 0.4], worse=[0.1, 0.4])
    y = [0, 0, 1, 1]
    assert joined("hard", training, y, new)[2].tolist() == [0, 0]
    assert joined("soft", training, y, new)[2].tolist() == [0, 1]
    assert joined("weighted", training, y, new)[2].tolist() == [1, 1]
    assert joined("soft", training, y, new, top=2)[0].members_ == ["good", "poor"]


def test_stacking_takes_the_least_correlated_pair_of_each_family():
    lots = np.random.default_rng(0)
    y = np.arange(400) % 2
    a, b, c, d = (0.3 * y + 0.7 * lots.random(400) for _ in range(4))
    training = opinions(a=a, twin=0.7 * a + 0.3 * b, b=b, contrary=1 - a, flat=0 * a, c=c, d=d)
    families = dict.fromkeys(training, "classical") | {"c": "neural", "d": "neural"}
    ensemble, _, classes = joined("stack", training, y, training, families, least_correlated=True)
    assert sorted(ensemble.members_) == ["a", "b", "c", "d"]
    assert np.mean(classes == y) > 0.85


def test_the_blend_calibrates_an_overconfident_member_and_favours_the_rare_class():
    lots = np.random.default_rng(0)
    logits = lots.normal(-2.5, 1.5, 6000)
    y = (lots.random(6000) < 1 / (1 + np.exp(-logits))).astype(int)
    cocky = opinions(cocky=1 / (1 + np.exp(-2 * logits - 2)))
    _, table, classes = joined("blend", cocky, y, cocky)
    assert calibration(y, table)["error"] < 0.015 < calibration(y, cocky["cocky"])["error"]
    assert macro_f1(y, classes) > macro_f1(y, table.argmax(axis=1)) + 0.02
