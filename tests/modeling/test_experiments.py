import random

import numpy as np
import pytest

from modeling.learning import design
from modeling.learning import experiment as experiments
from modeling.learning.assembly import assemble
from modeling.learning.catalogue import find_recipe, read_recipe
from modeling.learning.design import Design, tasks_for
from modeling.learning.experiment import Fold
from modeling.learning.features import Ngrams
from modeling.learning.learners import Neighbours
from modeling.learning.recipe import Recipe
from modeling.learning.texts import Context
from tests.support.learning import (
    CLASSICAL,
    FILLER,
    experiment,
    posts,
    records,
    report_of,
    run_experiment,
    scheme,
    scores_of,
)
from tiebreak.errors import Refusal
from tiebreak.progress import Progress

PAIR = """
defaults: {features: [word]}
models: {linear: {learner: svm}, near: {learner: knn}}
ensembles: {vote: {rule: soft}}
inner_folds: 2
"""


def small(name):
    """A built-in recipe with fewer trees and folds."""
    recipe = find_recipe(name)[1] | {"inner_folds": 2}
    for entry in recipe["models"].values():
        if entry["learner"] in ("forest", "adaboost"):
            entry["settings"] = {"n_estimators": 4}
    return recipe


def noise(count=200):
    """Texts three times over, with labels that only memory could predict."""
    lots = random.Random(0)
    words = [first + second for first in FILLER[:12] for second in FILLER[:12]]
    return [(" ".join(lots.sample(words, 6)), "OFF" if lots.random() < 0.4 else "NOT") for _ in range(count)] * 3


def chance_scores(report):
    levels = [model["levels"][0] for model in report["models"] if model["name"] != "majority"]
    return [score for level in levels for score in (level["macro_f1"], level["validation"]) if score is not None]


@pytest.mark.parametrize("name", CLASSICAL)
def test_with_random_labels_and_repeated_texts_nothing_beats_chance(name):
    report = report_of(small(name), records(noise()), "binary", folds=2)
    assert report["failures"] == {}
    assert max(chance_scores(report)) < 0.61  # three standard errors above 0.5


def test_that_test_would_see_a_leak(monkeypatch):
    for module in (design, experiments):
        monkeypatch.setattr(module, "draw_folds", lambda labels, groups, count, seed: np.arange(len(labels)) // 200 % 2)
    assert min(chance_scores(report_of(small("quick"), records(noise()), "binary", folds=2))) > 0.8


@pytest.mark.parametrize("name", CLASSICAL)
def test_the_test_split_changes_nothing_that_is_learned(name):
    train = records(posts(60), "train")
    outcomes = [
        run_experiment(experiment(small(name), train + records(test, "test", True), "binary"))
        for test in (posts(20, seed=1), noise(7))
    ]
    probe = [text for text, _ in posts(10, seed=2) + noise(3)]
    assert outcomes[0].predictor.predict(probe, Context()) == outcomes[1].predictor.predict(probe, Context())
    first, second = ([model["levels"][0]["validation"] for model in each.report["models"]] for each in outcomes)
    assert first == second
    assert scores_of(outcomes[0].report)["levels"][0]["macro_f1"] > 0.8


def test_the_stored_model_gives_the_scored_answers():
    trial = experiment(small("strong"), records(posts(140)))
    outcome = run_experiment(trial)
    stored = outcome.predictor.answers(trial.texts.take(trial.design.scored))
    for ours, scored in zip(stored, outcome.predictions["blend"], strict=True):
        np.testing.assert_allclose(ours.probabilities, scored.probabilities, atol=1e-5)
    [said] = outcome.predictor.predict(["kelan nodor silly clown council rupix tasel"], Context())
    assert (said.label, said.offensive) == ("OFF/TIN/OTH", True)
    assert list(said.probabilities) == ["NOT", "OFF/UNT", "OFF/TIN/IND", "OFF/TIN/GRP", "OFF/TIN/OTH"]
    assert sum(said.probabilities.values()) == pytest.approx(1, abs=1e-4)
    best = scores_of(outcome.report)
    labels = [trial.design.labels[row] for row in trial.design.scored]
    assert [level["items"] for level in best["levels"]] == [sum(x.count("/") >= n for x in labels) for n in range(3)]
    assert best["whole_path"]["macro_f1"] > 0.9
    assert {"silly", "clown", "silly clown"} & set(outcome.report["levels"][0]["ngrams"]["OFF"][:3])


def test_a_declared_overlap_is_kept_and_reported_and_a_drawn_one_is_dropped():
    seen, unseen = noise()[:100], noise()[100:200]
    test = records(seen[:50] + unseen, "test", True)
    report = report_of("quick", records(seen * 2, "train", True) + test, "binary")
    level = scores_of(report)["levels"][0]
    assert (report["overlap"], level["items"], level["without_overlap"]["items"]) == (50, 150, 100)
    assert level["macro_f1"] > level["without_overlap"]["macro_f1"] + 0.08
    report = report_of("quick", records(seen * 2, "train") + test, "binary")
    assert (report["overlap"], report["training_posts"]) == (0, 100)
    assert "100 training posts were left out" in report["notes"][0]


def test_tiny_snapshots():
    with pytest.raises(Refusal, match="It has NOT: 2, OFF: 2"):
        report_of("strong", records(posts(4, ("NOT", "OFF/UNT")), "train"))
    rows = records(posts(7, ("NOT", "OFF/UNT")) + posts(2, ("OFF/TIN/IND",)), "train")
    report = report_of(small("strong"), rows)
    assert report["failures"] == {}
    assert "5 folds" in report["notes"][0]
    assert "Level B was not learned" in report["notes"][1]


def test_a_class_with_two_examples_is_set_aside_but_still_scored():
    rows = records(posts(40, ("NOT", "OFF/UNT")) + posts(2, ("OFF/TIN/IND",)), "train")
    report = report_of(PAIR, rows + records(posts(9, ("NOT", "OFF/UNT", "OFF/TIN/IND"), 1), "test"), "flat")
    assert "OFF/TIN/IND (2)" in report["notes"][0]
    assert scores_of(report)["levels"][0]["macro_f1"] < 0.7


def test_levels_without_labels_are_null_and_predictions_stop_short():
    outcome = run_experiment(experiment("quick", records([(text, label[:3]) for text, label in posts(60)])))
    assert [level["macro_f1"] for level in scores_of(outcome.report)["levels"]] == [1, None, None]
    assert outcome.predictor.predict(["silly clown"], Context())[0].label == "OFF"


def test_arms_are_scored_apart_and_a_models_picks_never():
    rows = [
        row for seed, arm in enumerate(("random", "lexicon", "model")) for row in records(posts(30, seed=seed), arm=arm)
    ]
    level = scores_of(report_of("quick", rows, "binary", folds=3))["levels"][0]
    assert {arm: scores["items"] for arm, scores in level["arms"].items()} == {"lexicon": 30, "random": 30}
    assert len(level["folds"]) == 3


def test_one_failing_model_does_not_sink_the_run(monkeypatch):
    monkeypatch.setattr(Neighbours, "fit", lambda *_: int("a post's words"))
    report = report_of(PAIR, records(posts(60)), "binary")
    assert report["failures"] == {"near": "ValueError; see the server's log."}
    assert scores_of(report, "vote")["levels"][0]["members"] == ["linear"]
    with pytest.raises(Refusal, match="Every model failed"):
        report_of("models: {near: {learner: knn, features: [word]}}", records(posts(60)))


def test_features_are_fitted_once_a_fold_and_finished_pieces_are_kept(monkeypatch):
    fits, fit, shelf = [], Ngrams.fit, {}
    monkeypatch.setattr(Ngrams, "fit", lambda self, X, y=None: fits.append(len(X)) or fit(self, X, y))
    first = experiment(PAIR, records(posts(60)), "binary", shelf=shelf)
    first.train(Fold(0), ["linear", "near"], Progress())
    assert len(fits) == 1
    second = experiment(PAIR, records(posts(60)), "binary", shelf=shelf)
    assert Fold(0) not in dict(second.pending())
    for piece in reversed(second.pending()):
        second.train(*piece, Progress())
    assert assemble(second, Progress()).report == report_of(PAIR, records(posts(60)), "binary")


def test_a_grid_keeps_the_setting_that_validates_best():
    recipe = "models: {tree: {learner: tree, features: [word], grid: {max_depth: [1, 9]}}}"
    report = report_of(recipe, records(posts(100)), "flat")
    assert scores_of(report)["levels"][0]["members"] == ["tree, max_depth=9"]


def test_a_recipe_extends_another():
    text = b"extends: quick\nmore_models: {mine: {learner: svm, features: [word], settings: {C: 1e-3}}}"
    models = Recipe(read_recipe(text), "en").models
    assert (list(models), models["mine"].learner.C) == (["logistic", "mine"], 0.001)


def test_targets():
    labels = ["NOT", "HAR", "HAR/INT", "HAR/SEX"]
    [grades], [binary] = (tasks_for(scheme("severity"), target) for target in ("grades", "binary"))
    assert (grades.classes, grades.numbers(labels).tolist()) == (["none", "low", "medium", "high"], [0, -1, 1, 3])
    assert (binary.classes, binary.numbers(labels).tolist()) == (["NOT", "HAR"], [0, 1, 1, 1])
    assert tasks_for(scheme("dravidian"), "binary")[0].classes == ["not offensive", "OFF"]
    assert "1 posts were left out" in Design(records([("a", "HAR"), ("b", "NOT")]), [grades]).notes[0]


def test_stand_ins_are_named():
    caveats = " ".join(Recipe(find_recipe("stacking-classical")[1], "fa").caveats(Context("fa")))
    assert all(word in caveats for word in ("stood in for pretrained", "Part-of-speech", "Readability", "VADER"))
    assert Recipe(find_recipe("soft-voting")[1], "en").caveats(Context()) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- a", "YAML mapping"),
        ("a: [", "not valid YAML"),
        ("description: x", "needs `models`"),
        ("models: {}", "at least one model"),
        ("models: {a: svm}", "must be a mapping"),
        ("models: {a: {learner: svn}}", "Choose from svm"),
        ("models: {a: {learner: svm}}", "needs a list of `features`"),
        ("models: {a: {learner: svm, features: [wrd]}}", "Choose from word"),
        ("models: {a: {learner: svm, features: [{kind: word, high: 99}]}}", "between 1 and 8"),
        ("models: {a: {learner: svm, features: [word], settings: {C: big}}}", "no value for `C`"),
        ("models: {a: {learner: tree, features: [word], settings: {max_depth: -1}}}", "max_depth"),
        ("models: {a: {learner: svm, features: [word], grid: {C: 1}}}", "list of values"),
        ("models: {a: {learner: word-pool, balance: smote}}", "reads the texts itself"),
        ("models: {majority: {learner: word-pool}}", "cannot name a model"),
        ("extends: quick\nbaselin: x", "a key is “baselin”"),
        ("extends: quick\nuse: other", "Choose from logistic"),
        ("extends: quick\nensembles: {e: {rule: soft, members: [x]}}", "a member"),
        ("extends: slow", "Choose from"),
    ],
)
def test_a_bad_recipe_is_refused_by_cause(text, message):
    with pytest.raises(Refusal, match=message):
        Recipe(read_recipe(text.encode()), "en")


def test_more_models_add_to_the_recipes_own_models():
    model = "{learner: svm, features: [word]}"
    text = f"extends: quick\nmodels: {{first: {model}}}\nmore_models: {{second: {model}}}"
    assert list(Recipe(read_recipe(text.encode()), "en").models) == ["first", "second"]
