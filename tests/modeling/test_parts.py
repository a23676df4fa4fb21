import pickle
import random
import subprocess
import sys
from collections import Counter
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import SVC

from modeling.learning import learners, rewriting
from modeling.learning.features import Ngrams
from modeling.learning.folds import draw_folds
from modeling.learning.learners import LEARNERS, KernelSVM
from modeling.learning.ngrams import Symbols
from modeling.learning.profiles import PROFILES, profile_named
from modeling.learning.recipe import FEATURES, Recipe
from modeling.learning.signals import Orientation, _readability
from modeling.learning.storage import dump_model, load_model
from modeling.learning.texts import Context, Texts
from modeling.loop.vocabulary import Chunks
from tests.support.learning import check_contract, posts

CLASSICAL_LEARNERS = [name for name, make in LEARNERS.items() if "deep" not in getattr(make, "func", make).__module__]


def model(**entry):
    entry = {"learner": "logistic", "features": ["word"]} | entry
    return Recipe({"models": {"model": entry}}, "en").models["model"]


@pytest.mark.parametrize("learner", CLASSICAL_LEARNERS)
def test_every_learner_keeps_the_contract(learner):
    settings = {"n_estimators": 10} if learner in ("forest", "adaboost") else {}
    features = [] if learner == "word-pool" else ["word", "counts"]
    check_contract(model(learner=learner, settings=settings, features=features, balance="weights"))


@pytest.mark.parametrize(
    "entry",
    [
        {"features": ["vectors"]},
        {"features": ["pmi"]},
        {"features": ["subword", "char", "pos", "readability", "sentiment", "lexicon"], "select": 50},
        {"balance": "smote", "spelling": True},
        {"balance": "eda", "settings": {"bayes": 1, "penalty": "l1"}},
    ],
    ids=str,
)
def test_every_step_keeps_the_contract(entry):
    check_contract(model(**entry))


@pytest.mark.parametrize(
    ("profile", "language", "text", "expected"),
    [
        ("general", "en", "Sooooo DULL @ann &amp; https://a.example/x 😀", "soo dull @user & url 😀"),
        ("english", "en", "RT @ann: Running, foxes! https://a.example/x", "run fox"),
        ("persian", "fa", "@ali كتاب‌ها #روز_خوب hello ۱۲ 😀!", "کتاب ها روز خوب"),
        ("code-mixed", "ta", "the padam semmmma #tag படம் நல்லா 100 😀!", "padam semma படம் நல்லா"),
    ],
)
def test_profiles(profile, language, text, expected):
    assert PROFILES[profile].tokenise([text], language) == [expected.split()]
    assert profile == "general" or profile_named("native", language) == PROFILES[profile]


@given(st.lists(st.text("ab ی😀", max_size=8), min_size=1, max_size=5), st.sampled_from([3, 1000]))
def test_ngram_counts_equal_a_plain_count(texts, block):
    symbols = Symbols.characters(texts)
    with patch("modeling.learning.ngrams.BLOCK", block):
        counts = symbols.count(1, 3)
    names = symbols.spell(counts.keys, 1, 3)
    for text, row in zip(texts, counts.matrix.toarray(), strict=True):
        expected = Counter(text[at : at + n] for n in (1, 2, 3) for at in range(len(text) - n + 1))
        assert {names[int(key)]: count for key, count in zip(counts.keys, row, strict=True) if count} == expected


def test_tfidf_equals_scikit_learns():
    train, test = ([text + " " + text[:6] for text, _ in posts(50, seed=seed)] for seed in (0, 1))
    ours = Ngrams(high=2).fit(Texts(train)).transform(Texts(test))
    theirs = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True).fit(train).transform(test)
    np.testing.assert_allclose((ours @ ours.T).toarray(), (theirs @ theirs.T).toarray(), atol=1e-5)


@pytest.mark.parametrize("largest", [0, 1000])
def test_the_kernel_svm_equals_libsvm(monkeypatch, largest):
    monkeypatch.setattr(learners, "LARGEST_GRAM", largest)
    texts, labels = zip(*posts(60, ("NOT", "OFF/UNT")), strict=True)
    matrix = Ngrams().fit_transform(Texts(texts))
    ours = KernelSVM("poly").fit(matrix, np.array(labels))
    theirs = SVC(kernel="poly", degree=2, coef0=1, gamma=ours.gamma_).fit(matrix, labels)
    np.testing.assert_allclose(ours.scores(matrix)[:, 0], theirs.decision_function(matrix), atol=0.01)


def test_readability_by_hand():
    assert _readability("@ann The cat made a little apple") == pytest.approx([8, 87.945, 2.4833], abs=1e-3)


def test_lexicon_counts_by_category():
    context = Context(lexicons={"animals": ["Goose", "old goat"], "wits": ["goose", "dim"]})
    assert context.count_terms(["a dim old goat, a GOOSE", "mongoose"]).tolist() == [[2, 2], [0, 0]]
    assert FEATURES["lexicon"]().fit_transform(Texts(["goose", "swan"], context), None)[0, 0] > 0


def test_pmi_does_not_show_a_training_row_its_own_label():
    texts = [f"only{number} here{number}" for number in range(40)] * 3
    y = np.array([0, 1] * 60)
    features = Orientation()
    assert not features.learn(Texts(texts), y).any()
    assert (features.measure(Texts(texts))[:, 1] > 0).tolist() == (y == 1).tolist()


def test_each_eda_operation():
    def after(operation):
        words = ["the", "quick", "fox"]
        operation(words, lambda word: {"quick": ["fast"], "the": ["never"]}.get(word, ()), random.Random(0))
        return words

    assert after(rewriting.replace_synonym) == ["the", "fast", "fox"]
    assert sorted(after(rewriting.insert_synonym)) == ["fast", "fox", "quick", "the"]
    assert sorted(after(rewriting.swap_words)) == ["fox", "quick", "the"] != after(rewriting.swap_words)[::-1]
    assert after(rewriting.swap_words) != ["the", "quick", "fox"]
    assert len(after(rewriting.delete_word)) == 2


def test_eda_grows_small_classes_to_parity_within_their_groups():
    texts = Texts([f"calm day {n}" for n in range(9)] + ["silly goose"], Context(thesaurus=lambda: {"silly": ["daft"]}))
    grown, y = rewriting.augment(texts, np.array([0] * 9 + [1]), 0)
    assert np.bincount(y).tolist() == [9, 9]
    assert set(grown.groups[y == 1]) == {texts.groups[-1]}
    assert {"daft goose", "goose silly"} <= set(grown.strings())


def test_spelling_follows_the_training_text():
    speller = rewriting.Speller(Texts(["frak this morning"] * 3))
    assert speller.correct(Texts(["Frak mornnig, @mornin"])).strings() == ["Frak morning, @mornin"]


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 15)), min_size=1), st.integers(2, 5))
def test_folds_never_part_a_group(rows, count):
    labels, groups = np.array(rows).T
    folds = draw_folds(labels, groups, count, 0)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert set(folds) <= set(range(count))


def test_folds_share_out_each_class():
    labels = np.array([0] * 95 + [1] * 5)
    folds = draw_folds(labels, np.arange(100), 5, 0)
    assert sorted(folds[labels == 1]) == [0, 1, 2, 3, 4]
    assert np.bincount(folds).tolist() == [20] * 5


def test_storage_refuses_pickles_and_foreign_classes():
    with pytest.raises(Exception, match="zip"):
        load_model(pickle.dumps(model()))
    with pytest.raises(TypeError, match="Untrusted"):
        load_model(dump_model(pytest.approx))


def test_storing_and_loading_a_model_leave_torch_alone():
    code = "from modeling.learning.storage import *; print(load_model(dump_model([1])), 'torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[1] False\n"


def test_lexicon_counts_tell_vietnamese_accents_apart():
    context = Context("vi", {"animals": ["chó"], "verbs": ["cho"]})
    assert context.count_terms(["con chó", "cho tôi"]).tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(("language", "words"), [("vi", ["chó", "cho"]), ("es", ["cho", "cho"])])
def test_models_tell_apart_the_words_that_an_accent_tells_apart(language, words):
    assert PROFILES["general"].tokenise(["Chó cho"], language) == [words] == [Chunks(language).words("Chó cho")]
