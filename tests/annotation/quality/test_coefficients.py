"""The statistics against published worked examples, reference libraries and simulation."""

from itertools import combinations_with_replacement

import krippendorff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multinomial
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater, proportion

from annotation.agreement import coefficients, dawid_skene
from annotation.agreement.coefficients import (
    cohen_kappa,
    fleiss_kappa,
    gwet_ac1,
    krippendorff_alpha,
    raw_agreement,
    specific_agreement,
)

TWO_VOTES = np.array([[2.0, 0], [1, 1], [0, 2]])

# Krippendorff (2011), "Computing Krippendorff's alpha-reliability": four observers, with missing values.
OBSERVERS = ["123321412..", "1233224125.", ".3332342251", "12332441251"]
UNITS = np.array([[unit.count(value) for value in "12345"] for unit in zip(*OBSERVERS, strict=True)], float)

# Dawid and Skene (1979), Table 1: the first anaesthetist rated each patient three times, four others once.
PATIENTS = """
    1111111 3334334 1122122 2223121 2223222 2223322 1222111 3333433 2222223 2322223 4444444 2223343 1111111 2223212
    1211111 1112111 1111111 1111111 2222221 2221322 2222222 2222221 2223222 2212222 1111111 1111111 2322222 1111111
    1111111 1121121 1111111 3333233 1111111 2222222 2223232 4334343 2212232 2323233 3333432 1111111 1111111 1212111
    2322222 1211111 2222222
"""


@pytest.fixture(params=["through the libraries", "from the counts"])
def either_way(request, monkeypatch):
    if request.param == "from the counts":
        monkeypatch.setattr(coefficients, "MOST_LIBRARY_CELLS", 0)


def test_a_rare_class_pulls_kappa_down_but_not_ac1(either_way):
    items = np.array([1.0, 8, 91])
    assert raw_agreement(TWO_VOTES, items).value == pytest.approx(0.92)
    assert fleiss_kappa(TWO_VOTES, items).value == pytest.approx(0.158, abs=5e-4)
    assert cohen_kappa(np.array([[1.0, 4], [4, 91]])).value == pytest.approx(0.158, abs=5e-4)
    assert gwet_ac1(TWO_VOTES, items).value == pytest.approx(0.912, abs=5e-4)
    assert specific_agreement(TWO_VOTES, items).value == pytest.approx(0.2)


def test_krippendorffs_example_with_missing_votes(either_way):
    once = np.ones(len(UNITS))
    assert krippendorff_alpha(UNITS, once).value == pytest.approx(0.743, abs=5e-4)
    assert krippendorff_alpha(UNITS, once, ordinal=True).value == pytest.approx(0.815, abs=5e-4)


@pytest.mark.parametrize(
    ("coefficient", "expected"),
    [
        (gwet_ac1, (0.775152, 0.764679, 0.785624)),
        (fleiss_kappa, (0.762483, 0.751161, 0.773806)),
        (krippendorff_alpha, (0.736855, 0.724693, 0.749017)),
    ],
)
def test_a_large_sample_with_missing_votes_gets_what_irrcac_gives(coefficient, expected):
    """irrCAC is Gwet's own library. These are its figures for 500 copies of Krippendorff's example."""
    estimate = coefficient(UNITS, np.full(len(UNITS), 500.0))
    assert estimate.value == pytest.approx(expected[0], abs=1e-6)
    assert estimate == pytest.approx(expected, abs=2e-4)


def test_cohens_example():
    """Cohen (1960), Table 2."""
    table = np.array([[88.0, 14, 18], [10, 40, 10], [2, 6, 12]])
    assert cohen_kappa(table).value == pytest.approx(0.492, abs=5e-4)
    textbook = inter_rater.cohens_kappa(100 * table)
    assert cohen_kappa(100 * table)[1:] == pytest.approx((textbook.kappa_low, textbook.kappa_upp), abs=1e-4)


def test_dawid_and_skenes_example():
    answers = np.array([[int(digit) - 1 for digit in patient] for patient in PATIENTS.split()])
    people = np.tile([0, 0, 0, 1, 2, 3, 4], len(answers))
    model = dawid_skene.fit(np.arange(len(answers)).repeat(7), people, answers.ravel(), smoothing=1e-9)
    assert model.shares == pytest.approx([0.40, 0.42, 0.11, 0.07], abs=0.005)


def test_dawid_skene_recovers_skill_from_two_votes_and_a_tie_break():
    random = np.random.default_rng(1)
    skill, truth = np.array([0.97, 0.9, 0.8, 0.5, 0.93]), random.random(20_000) < 0.3
    people = random.random((len(truth), len(skill))).argsort(1)[:, :3]
    answers = truth[:, None] ^ (random.random(people.shape) > skill[people])
    cast = np.ones(people.shape, bool)
    cast[:, 2] = answers[:, 0] != answers[:, 1]
    model = dawid_skene.fit(cast.nonzero()[0], people[cast], answers[cast].astype(int))
    assert model.accuracy() == pytest.approx(skill, abs=0.015)
    assert model.reliability()[3] == pytest.approx(0, abs=0.03)


def test_with_a_single_class_chance_agreement_is_undefined(either_way):
    votes, items = np.array([[2.0, 0]]), np.array([40.0])
    assert fleiss_kappa(votes, items) is None
    assert krippendorff_alpha(votes, items) is None
    assert cohen_kappa(np.array([[40.0, 0], [0, 0]])) is None
    assert specific_agreement(votes[:, ::-1], items) is None
    for defined in raw_agreement(votes, items), gwet_ac1(votes, items):
        assert defined.low < 0.92 < defined.value == defined.high == 1


@pytest.mark.parametrize("agreeing", [0, 1, 15, 29, 30])
def test_raw_agreement_covers_the_agresti_coull_interval(agreeing):
    low, high = proportion.proportion_confint(agreeing, 30, method="agresti_coull")
    estimate = raw_agreement(TWO_VOTES[:2], np.array([agreeing, 30.0 - agreeing]))
    assert max(low - 0.04, 0) <= estimate.low <= low + 1e-9
    assert high - 1e-9 <= estimate.high <= min(high + 0.04, 1)


def ballots(size):
    return st.lists(st.tuples(st.lists(st.integers(0, 3), **size), st.integers(1, 9)), min_size=1, max_size=12)


@given(st.one_of(ballots({"min_size": 2, "max_size": 6}), ballots({"min_size": 3, "max_size": 3})))
def test_figures_from_counts_equal_those_of_the_libraries(drawn):
    votes = np.array([np.bincount(answers, minlength=4) for answers, _ in drawn], float)
    items = np.array([count for _, count in drawn], float)
    rows = votes.repeat(items.astype(int), axis=0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(coefficients, "MOST_LIBRARY_CELLS", 0)
        found = {"nominal": krippendorff_alpha(votes, items), "ordinal": krippendorff_alpha(votes, items, True)}
        fleiss = fleiss_kappa(votes, items)
    if votes.any(0).sum() == 1:
        assert [*found.values(), fleiss] == [None] * 3
        return
    for metric, alpha in found.items():
        assert alpha.value == pytest.approx(krippendorff.alpha(value_counts=rows, level_of_measurement=metric))
        assert alpha.low <= alpha.value <= alpha.high <= 1
    if len(set(rows.sum(1))) == 1:
        assert fleiss.value == pytest.approx(inter_rater.fleiss_kappa(rows))


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1, max_size=30))
def test_cohens_kappa_equals_scikit_learns(pairs):
    table = np.zeros((3, 3))
    np.add.at(table, tuple(np.transpose(pairs)), 1)
    if len(set(np.ravel(pairs))) == 1:
        assert cohen_kappa(table) is None
    else:
        assert cohen_kappa(table).value == pytest.approx(cohen_kappa_score(*np.transpose(pairs)))
        assert cohen_kappa(table, library=False) == pytest.approx(cohen_kappa(table))


def coverage(estimate_from, chances, size):
    """How often the interval from a sample holds the figure of the whole population."""
    truth = estimate_from(1e9 * chances).value
    samples = np.random.default_rng(0).multinomial(size, chances, 200).astype(float)
    return np.mean([found.low <= truth <= found.high for found in filter(None, map(estimate_from, samples))])


@pytest.mark.parametrize("size", [30, 1000])
@pytest.mark.parametrize("skill", [0.5, 0.9])
@pytest.mark.parametrize(("shares", "voters"), [([0.5, 0.5], 2), ([0.04, 0.96], 2), ([0.05, 0.15, 0.8], 4)])
def test_intervals_hold_the_truth_for_rare_classes_and_small_samples(shares, voters, skill, size, monkeypatch):
    """Each vote is the true class with the chance `skill`, and else a guess."""
    monkeypatch.setattr(coefficients, "MOST_LIBRARY_CELLS", 0)
    shares, classes = np.array(shares), len(shares)
    answers = skill * np.eye(classes) + (1 - skill) * shares
    patterns = combinations_with_replacement(range(classes), voters)
    votes = np.array([np.bincount(pattern, minlength=classes) for pattern in patterns], float)
    chances = shares @ [multinomial.pmf(votes, voters, row) for row in answers]
    found = [
        coverage(lambda items, figure=figure: figure(votes[items > 0], items[items > 0]), chances, size)
        for figure in (raw_agreement, fleiss_kappa, krippendorff_alpha, gwet_ac1, specific_agreement)
    ]
    cells = np.einsum("k,ka,kb->ab", shares, answers, answers).ravel()
    found.append(coverage(lambda items: cohen_kappa(items.reshape(classes, classes)), cells, size))
    assert min(found) >= 0.904  # 95%, less three standard errors of 200 samples, as 72 figures are tried
    assert size < 1000 or np.mean(found) < 0.985  # and not by being needlessly wide
