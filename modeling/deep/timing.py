"""How long an experiment's deep models will take here, from a short trial of each on the project's own posts."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from modeling.deep.cache import EmbeddingCache, key_of
from modeling.deep.encoders import full_name, revision_of
from modeling.deep.experiment import DeepExperiment
from modeling.deep.learners import DeepLearner
from modeling.deep.parts import deep_parts
from modeling.deep.sentences import Sentences, compute
from modeling.deep.session import History, Session, in_session
from modeling.learning.texts import Texts
from tiebreak.progress import Progress

TRIAL_BATCHES, TRIAL_TEXTS = 6, 200
PREDICTING = 0.4  # of the time that a post takes in training


class Cost(NamedTuple):
    name: str
    fits: int
    seconds: float


class _TrialOver(Exception):
    pass


def costs(experiment: DeepExperiment, seeds: int, progress: Progress) -> Iterator[Cost]:
    """If every fit runs all of its epochs."""
    sizes: dict[str, list[list[int]]] = defaultdict(list)
    for fold, names in experiment.pieces():
        for name in names:
            sizes[name] += [list(map(len, experiment.rows(fold)))] * seeds
    texts = list(np.random.default_rng(0).permutation(np.array(experiment.design.texts, object)))
    encoders = set()
    for name, model in experiment.recipe.models.items():
        for part in deep_parts(model):
            progress.step(f"Timing {name}")
            if not isinstance(part, Sentences):
                setup, per_post = _time_training(part, texts, experiment, progress)
                work = sum(learned * part.epochs + held * PREDICTING for learned, held in sizes[name])
                yield Cost(name, len(sizes[name]), 2 * setup * len(sizes[name]) + per_post * work)  # load, and store
            elif (encoder := full_name(part.encoder, experiment.recipe.language)) not in encoders:
                encoders.add(encoder)
                yield Cost("sentence embeddings", 1, _time_embedding(encoder, texts, experiment))


def _time_training(
    learner: Any, texts: list[str], experiment: DeepExperiment, progress: Progress
) -> tuple[float, float]:
    """Seconds to set up, and for each post. The first epoch is left out: it pays for warming up."""
    parts = np.array_split(np.array(sorted(texts, key=len), object), TRIAL_BATCHES)
    typical = [text for part in parts for text in part[max(0, len(part) - learner.batch) // 2 :][: learner.batch]]
    sample = Texts(typical, replace(experiment.texts.context, folder=None))
    trial: DeepLearner = clone(learner).set_params(epochs=2)
    clock, started = [], time.monotonic()

    def on_step(history: History) -> None:
        clock.append(time.monotonic())
        if history.step == history.steps:
            raise _TrialOver

    with suppress(_TrialOver), in_session(Session(progress, on_step=on_step)):
        trial.fit(sample, np.arange(len(sample)) % 2)
    epoch = clock[-1] - clock[len(clock) // 2 - 1]
    return max(clock[0] - started - 2 * epoch / len(clock), 0), epoch / len(sample)


def _time_embedding(name: str, texts: list[str], experiment: DeepExperiment) -> float:
    revision, keys = revision_of(name), set(map(key_of, texts))
    with closing(EmbeddingCache(experiment.texts.context.folder, f"{name} {revision}")) as cache:
        missing = len(keys) - len(cache.get(keys))
    compute(sample := texts[:TRIAL_TEXTS], name, revision)
    started = time.monotonic()
    compute(sample, name, revision)
    return (time.monotonic() - started) / len(sample) * missing
