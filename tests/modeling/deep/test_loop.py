import random

import numpy as np
import pytest
import torch
from sklearn.base import clone

from modeling.deep.engine import checkpoints
from modeling.deep.learners import Network, Transformer
from modeling.deep.session import Session, in_session
from modeling.learning.texts import Context, Texts
from tests.support.deep import tiny_settings
from tests.support.learning import posts
from tiebreak.errors import Refusal
from tiebreak.progress import Cancelled

TEXTS, LABELS = map(list, zip(*posts(160, ("NOT", "OFF/UNT")), strict=True))
DEV = Texts(TEXTS[:60]), np.arange(60)[:, None] % 2
NETWORK = Network(layers="dropout 0.2, conv 8 2, max", size=8, epochs=3, batch=8, rate=0.02)


class Killed(BaseException):
    pass


@pytest.fixture(autouse=True)
def checkpoint_at_every_step(monkeypatch):
    monkeypatch.setattr(checkpoints, "EVERY_S", 0)
    monkeypatch.setattr(checkpoints, "WORK_PER_SAVE", 0)


def fit(model, folder=None, labels=LABELS, dev=DEV, stop_at=None, how=Killed):
    """The fitted model, the steps that it took, and its history."""
    steps, histories = [], []

    def on_step(history):
        steps.append(history.step)
        histories.append(history)
        if history.step == stop_at and how is Killed:
            raise Killed
        session.progress.cancelled = history.step == stop_at

    with in_session(session := Session(dev=dev, on_step=on_step)):
        return clone(model).fit(Texts(TEXTS, Context(folder=folder)), labels), steps, histories[-1]


@pytest.mark.parametrize("kind", ["network", "transformer"])
def test_a_killed_fit_resumes_and_ends_exactly_as_it_would_have(kind, encoder, tmp_path):
    model = NETWORK if kind == "network" else Transformer(**tiny_settings(encoder) | {"epochs": 3, "dropout": 0.1})
    with pytest.raises(Killed):
        fit(model, tmp_path, stop_at=25)
    resumed, steps, history = fit(model, tmp_path)
    whole, _, whole_history = fit(model)
    assert steps[0] == 25
    assert history.dev_loss == whole_history.dev_loss
    np.testing.assert_array_equal(resumed.predict_proba(TEXTS), whole.predict_proba(TEXTS))
    assert not list(tmp_path.glob("checkpoints/*"))


def test_a_checkpoint_of_other_labels_or_a_torn_one_is_not_used(tmp_path):
    with pytest.raises(Killed):
        fit(NETWORK, tmp_path, stop_at=5)
    assert fit(NETWORK, tmp_path, LABELS[::-1])[1][0] == 1
    [file] = tmp_path.glob("checkpoints/*/*")
    file.write_bytes(file.read_bytes()[:-100])
    assert fit(NETWORK, tmp_path)[1][0] == 1


def test_cancelling_stops_at_the_next_step_and_leaves_nothing(tmp_path):
    with pytest.raises(Cancelled):
        fit(NETWORK, tmp_path, stop_at=5, how=Cancelled)
    assert not list(tmp_path.glob("checkpoints/*"))


def test_it_stops_when_the_dev_loss_stops_falling_and_keeps_the_best_weights():
    contrary = DEV[0], 1 - DEV[1]
    stopped, steps, history = fit(clone(NETWORK).set_params(epochs=50), dev=contrary)
    assert (history.stopped_early, history.best_step, steps[-1], history.seconds_left) == (True, 20, 60, 0)
    one_epoch = fit(clone(NETWORK).set_params(epochs=1), dev=contrary)[0]
    np.testing.assert_array_equal(stopped.predict_proba(TEXTS), one_epoch.predict_proba(TEXTS))


def test_without_dev_posts_a_tenth_is_set_aside_with_its_copies():
    texts = [f"post {number}" for number in range(300)] * 2
    labels = np.array(random.Random(0).choices([0, 1], k=300) * 2)[:, None]
    train, _, dev, _ = NETWORK._with_dev(Texts(texts), labels)
    assert 50 <= len(dev) <= 70
    assert len(train) + len(dev) == 600
    assert not set(train.strings()) & set(dev.strings())


def test_a_loss_that_is_no_number_is_explained(monkeypatch):
    monkeypatch.setattr("modeling.deep.learners.label_weights", lambda labels, _: np.full(labels.shape, np.nan))
    with pytest.raises(Refusal, match="Lower the `rate`"):
        fit(NETWORK)


@pytest.mark.parametrize("kind", ["network", "transformer"])
def test_a_full_gpu_is_explained_and_costs_no_checkpoint(kind, encoder, tmp_path, monkeypatch):
    def full(*_):
        raise torch.OutOfMemoryError

    model = NETWORK if kind == "network" else Transformer(**tiny_settings(encoder) | {"epochs": 1})
    with pytest.raises(Killed):
        fit(model, tmp_path, stop_at=5)
    with monkeypatch.context() as patch:
        patch.setattr(torch.Tensor, "backward", full)
        with pytest.raises(Refusal, match="ran out of memory"):
            fit(model, tmp_path)
    fitted, steps, _ = fit(model, tmp_path)
    assert steps[0] == 5
    monkeypatch.setattr(torch.nn.Embedding, "forward", full)
    with pytest.raises(Refusal, match="ran out of memory"):
        fitted.predict(TEXTS)
