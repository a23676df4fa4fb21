import random

import numpy as np
import pytest

from modeling.deep import sentences
from modeling.deep.cache import forget
from modeling.deep.engine.loop import Training
from modeling.deep.experiment import DeepExperiment
from modeling.deep.sentences import Sentences
from modeling.learning.catalogue import find_recipe
from modeling.learning.learners import Linear
from modeling.learning.model import TextModel
from modeling.learning.recipe import Recipe
from modeling.learning.storage import dump_model, load_model
from modeling.learning.texts import Context, Texts
from tests.support.deep import DEEP, shrunk, tiny_encoder
from tests.support.learning import FILLER, check_contract, experiment, posts, records, run_experiment, scores_of
from tiebreak.errors import Refusal


def outcome_of(recipe, rows, target="levels", **options):
    plain = experiment(recipe, rows, target, **options)
    return run_experiment(DeepExperiment(plain.design, plain.recipe, plain.texts.context, plain.shelf))


@pytest.fixture
def fits(monkeypatch):
    """The training and dev examples of each fit."""
    seen, run = [], Training.run
    monkeypatch.setattr(Training, "run", lambda self, *given: seen.append(given[:2]) or run(self, *given))
    return seen


@pytest.mark.parametrize("name", DEEP)
def test_built_in_recipes_are_valid(name):
    assert Recipe(find_recipe(name)[1], "fa").models


@pytest.mark.parametrize("name", DEEP)
def test_random_labels_on_repeated_texts_score_no_better_than_chance(name, encoder):
    lots = random.Random(0)
    pairs = [(" ".join(lots.sample(FILLER, 5)), lots.choice(["NOT", "OFF/UNT"])) for _ in range(60)] * 2
    recipe = shrunk(name, encoder)
    for entry in recipe["models"].values():
        if "epochs" in entry.get("settings", ()):
            entry["settings"]["epochs"] = 3
    rows = [row | {"split": "test" if row["group"] % 2 else "train"} for row in records(pairs)]
    report = outcome_of(recipe, rows, "binary").report
    assert not report["failures"]
    for model in report["models"]:
        assert model["levels"][0]["macro_f1"] < 0.75
        assert (model["levels"][0].get("validation") or 0) < 0.75


def test_stacking_takes_two_of_each_of_three_families(encoder):
    report = outcome_of(shrunk("stacking", encoder), records(posts(80, ("NOT", "OFF/UNT"))), "binary").report
    level, families = scores_of(report, "stack")["levels"][0], Recipe(find_recipe("stacking")[1], "en").families
    assert len(families) == len(report["levels"][0]["correlations"]["names"]) == 12
    assert sorted(map(families.get, level["members"])) == sorted(["classical", "neural", "transformer"] * 2)
    assert level["macro_f1"] > 0.9
    assert any("learned from scratch" in caveat for caveat in report["caveats"])


def test_the_neural_vote_takes_the_best_of_each_group(encoder):
    report = outcome_of(shrunk("soft-voting-neural", encoder), records(posts(80, ("NOT", "OFF/UNT"))), "binary").report
    members = scores_of(report, "vote")["levels"][0]["members"]
    assert sorted(name.removeprefix("bi") for name in members) == ["cnn", "gru", "lstm"]


def test_one_encoder_is_trained_and_stored_for_all_levels(encoder, fits):
    recipe = shrunk("transformer", encoder)
    recipe["models"]["transformer"]["settings"] |= {"epochs": 25, "rate": 0.006, "batch": 32}
    uneven = [(" ".join([text, *FILLER[: number % 5]]), label) for number, (text, label) in enumerate(posts(280))]
    outcome = outcome_of(recipe, records(uneven))
    assert len(fits) == 1
    assert [level["macro_f1"] for level in scores_of(outcome.report)["levels"]] == pytest.approx([1] * 3, abs=0.1)
    stored = load_model(dump_model(outcome.predictor))
    assert len({id(parts["transformer"].learner_.tuned_) for parts in stored.parts}) == 1
    texts, labels = zip(*posts(7, seed=5), strict=True)
    assert tuple(prediction.label for prediction in stored.predict(texts, Context())) == labels


def test_a_shared_encoder_bears_a_rare_class_and_an_empty_level(encoder):
    rows = records(posts(90, ("NOT", "OFF/UNT", "OFF/TIN/IND"))) + records(
        [("silly clown those", "OFF/TIN/GRP")], "train"
    )
    assert not outcome_of(shrunk("transformer", encoder), rows, folds=2).report["failures"]
    report = outcome_of(shrunk("transformer", encoder), records(posts(60, ("NOT", "OFF/UNT")))).report
    assert scores_of(report)["levels"][0]["macro_f1"] > 0.9


@pytest.mark.parametrize("name", ["transformer", "code-mixed-neural"])
def test_it_stops_early_on_dev_posts_and_never_on_a_test_post_or_its_copy(name, encoder, fits):
    pairs = list(dict(posts(200)).items())
    rows = records(pairs[:60], "train") + records(pairs[60:130], "dev", True) + records(pairs[120:], "test", True)
    outcome_of(shrunk(name, encoder), rows, "levels" if name == "transformer" else "flat")
    [(train, dev)] = fits
    assert (len(train.posts), len(dev.posts)) == (60, 60)


def test_sentence_embeddings_keep_the_contract(encoder):
    check_contract(TextModel(Linear("logistic", 30), (Sentences(encoder=encoder),)))


def test_a_text_is_embedded_once_until_it_is_forgotten(encoder, tmp_path, monkeypatch):
    embedded, compute = [], sentences.compute
    monkeypatch.setattr(sentences, "compute", lambda texts, *rest: embedded.extend(texts) or compute(texts, *rest))

    def embed(*texts):
        return Sentences(encoder=encoder).learn(Texts(texts, Context(folder=tmp_path)), None)

    first = embed("lovely morning", "darn", "lovely morning")
    np.testing.assert_array_equal(embed("darn", "silly", "lovely morning")[[2, 0]], first[:2])
    assert embedded == ["darn", "lovely morning", "silly"]
    forget(tmp_path, ["darn"])
    embed("darn", "silly")
    assert embedded[3:] == ["darn"]


def test_a_stored_model_refuses_an_encoder_that_has_changed(tmp_path):
    features = Sentences(encoder=tiny_encoder(tmp_path)).fit(Texts(["darn", "silly"]), None)
    tiny_encoder(tmp_path, seed=1)
    sentences._embedder.cache_clear()
    with pytest.raises(Refusal, match="have changed"):
        features.transform(Texts(["lovely"]))
