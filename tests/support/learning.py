"""Made-up posts for models to learn from, and the contract that every estimator keeps."""

import random

import numpy as np
from sklearn.base import clone

from annotation.schemes.loading import preset
from collection.text.normalise import text_hash
from modeling.learning.assembly import assemble
from modeling.learning.catalogue import find_recipe, read_recipe
from modeling.learning.design import Design, tasks_for
from modeling.learning.experiment import Experiment
from modeling.learning.recipe import Recipe
from modeling.learning.storage import dump_model, load_model
from modeling.learning.texts import Context
from tiebreak.progress import Progress

CLASSICAL = ("quick", "strong", "soft-voting", "soft-voting-eda", "severity", "code-mixed", "stacking-classical")
FILLER = [first + second for first in ("ba", "ke", "mi", "no", "ru", "ta") for second in ("lan", "dor", "pix", "sel")]
CUES = {
    "NOT": "lovely morning",
    "OFF/UNT": "darn rubbish",
    "OFF/TIN/IND": "silly clown you",
    "OFF/TIN/GRP": "silly clown those",
    "OFF/TIN/OTH": "silly clown council",
}


def posts(count, labels=("NOT", "NOT", *CUES), seed=0):
    """(text, label) pairs in which the words give the label away."""
    lots = random.Random(seed)
    chosen = [labels[number % len(labels)] for number in range(count)]
    return [(" ".join([*lots.sample(FILLER, 2), CUES[label], *lots.sample(FILLER, 2)]), label) for label in chosen]


def records(pairs, split=None, declared=False, arm="random"):
    """As a snapshot gives them. Unless a split is named, the text's hash draws one."""
    return [
        {"post": number, "id": f"p{number}", "text": text, "label": label, "group": text_hash(text), "arm": arm}
        | {"split": split or ("test" if text_hash(text) % 4 == 0 else "train"), "split_declared": declared}
        for number, (text, label) in enumerate(pairs)
    ]


def scheme(name="olid"):
    return preset(name)[0]


def experiment(recipe, rows, target="levels", folds=0, seed=0, context=None, shelf=None):
    """`recipe` is a built-in name, YAML or its data."""
    if isinstance(recipe, str):
        recipe = read_recipe(recipe.encode()) if ":" in recipe else find_recipe(recipe)[1]
    context = context or Context()
    design = Design(rows, tasks_for(scheme(), target), folds, seed)
    return Experiment(design, Recipe(recipe, context.language, seed), context, {} if shelf is None else shelf)


def report_of(*args, **options):
    return run_experiment(experiment(*args, **options)).report


def scores_of(report, name=None):
    return next(model for model in report["models"] if model["name"] == (name or report["best"]))


def check_contract(model, count=90):
    """It learns, orders its classes, repeats with its seed, treats each text alone, and survives storage."""
    kinds = ("OFF/UNT", "NOT", "OFF/TIN/IND")
    texts, labels = map(list, zip(*posts(count, kinds), strict=True))
    fresh, truth = map(list, zip(*posts(30, kinds, seed=1), strict=True))
    fitted = clone(model).fit(texts, labels)
    probabilities = fitted.predict_proba(fresh)
    assert list(fitted.classes_) == sorted(kinds)
    assert np.mean(fitted.predict(fresh) == truth) >= 0.8
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_array_equal(clone(model).fit(texts, labels).predict_proba(fresh), probabilities)
    np.testing.assert_allclose(fitted.predict_proba(fresh[:1]), probabilities[:1], atol=1e-4)
    np.testing.assert_array_equal(load_model(dump_model(fitted)).predict_proba(fresh), probabilities)
    assert np.isfinite(fitted.predict_proba(["", "؟", "qqq " * 500])).all()
    assert np.isfinite(fitted.predict_proba([""])).all()


def run_experiment(experiment):
    """All pieces in this process, one after another."""
    experiment.design.require_learnable()
    for fold, names in experiment.pending():
        experiment.train(fold, names, Progress())
    return assemble(experiment, Progress())
