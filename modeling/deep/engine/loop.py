"""The one training loop, for networks and transformers alike."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from modeling.deep.engine.batches import outputs_of, padded, training_batches
from modeling.deep.engine.checkpoints import Checkpoint
from modeling.deep.engine.machine import device, fast_type, precision, seed_with, take_cores, within_memory
from modeling.deep.levels import fitting
from modeling.deep.session import History, current_session
from modeling.learning.ngrams import Array
from tiebreak.errors import Refusal
from tiebreak.progress import Cancelled

CURVE_POINTS = 100
PACE_STEPS = 100
WARM_UP = 0.06  # of all steps
FEWEST_STEPS_BETWEEN_CHECKS = 20  # or a tiny set would use up its patience before it has learned anything


class Examples(NamedTuple):
    posts: Sequence[Array]  # the token numbers of each
    labels: Array
    weights: Array


@dataclass(frozen=True)
class Plan:
    epochs: int
    batch: int
    patience: int  # checks on the dev posts without a gain
    seed: int
    checks: int = 1  # in each epoch
    decay: bool = False  # warm the rate up, then lower it to nothing
    mixed: bool = False


def loss_of(scores: Tensor, labels: Array, weights: Array, paths: Array) -> Tensor:
    """Cross-entropy at each level that a label reaches, among the paths that reach it too."""

    def total(mask: Array) -> Tensor:
        return scores.float()[:, None].masked_fill(torch.from_numpy(~mask).to(scores.device), -1e9).logsumexp(2)

    surprise = total(paths.T >= 0) - total(fitting(labels, paths))
    return (surprise * torch.from_numpy(weights).to(scores.device)).sum() / len(labels)


class Training:
    """Trains the parameters that `rates` names. A step's chance comes from its number, so a fit can resume."""

    def __init__(self, network: nn.Module, rates: Mapping[str, float], paths: Array, plan: Plan) -> None:
        self.network, self.paths, self.plan = network.to(device()), paths, plan
        for name, parameter in network.named_parameters():
            parameter.requires_grad_(name in rates)
        self.trained = {name: parameter for name, parameter in network.named_parameters() if name in rates}
        self.rates = sorted(set(rates.values()))
        groups = [{"params": [p for name, p in self.trained.items() if rates[name] == rate]} for rate in self.rates]
        self.optimiser = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
        self.scaler = torch.amp.GradScaler("cuda", enabled=plan.mixed and fast_type() == torch.float16)
        self.best: dict[str, Tensor] = {}

    @within_memory()
    def run(self, train: Examples, dev: Examples | None, checkpoint: Checkpoint) -> History:
        """Leaves the network with the weights that did best on `dev`."""
        take_cores()
        progress = current_session().progress
        history = History(self.plan.epochs * math.ceil(len(train.posts) / self.plan.batch))
        if saved := checkpoint.load():
            self._restore(saved[0])
            history = saved[1]
            progress.log(f"Resumed from the checkpoint at step {history.step:,} of {history.steps:,}.")
        try:
            progress.step(progress.title, history.steps)
            progress.advance(history.step)
            self._loop(train, dev, history, checkpoint)
        except Cancelled, Refusal:
            checkpoint.discard()
            raise
        checkpoint.discard()
        self.network.load_state_dict(self.best, strict=False)
        return history

    def _loop(self, train: Examples, dev: Examples | None, history: History, checkpoint: Checkpoint) -> None:
        session, plan, losses = current_session(), self.plan, []
        lengths, in_epoch = np.array([len(post) for post in train.posts]), history.steps // plan.epochs
        between_checks = max(math.ceil(in_epoch / plan.checks), FEWEST_STEPS_BETWEEN_CHECKS)
        for epoch in range(history.step // in_epoch, plan.epochs):
            batches = training_batches(lengths, train.labels[:, 0], plan.batch, (plan.seed, epoch))
            for rows in batches[history.step % in_epoch :]:
                started = time.monotonic()
                losses.append(self._step(train, rows, history))
                history.step += 1
                if history.step % math.ceil(history.steps / CURVE_POINTS) == 0:
                    history.loss.append([history.step, _finite(torch.stack(losses).mean())])
                    losses.clear()
                if dev and (history.step % between_checks == 0 or history.step == history.steps):
                    self._check(dev, history)
                history.pace += (time.monotonic() - started - history.pace) / min(history.step, PACE_STEPS)
                session.on_step(history)
                session.progress.advance()
                if history.stopped_early:
                    return
                if checkpoint.is_due():
                    checkpoint.save(self._state(), history)

    def _step(self, train: Examples, rows: Array, history: History) -> Tensor:
        seed_with(self.plan.seed << 32 | history.step)
        share = (history.step + 0.5) / history.steps
        factor = min(share / WARM_UP, (1 - share) / (1 - WARM_UP)) if self.plan.decay else 1
        for group, rate in zip(self.optimiser.param_groups, self.rates, strict=True):
            group["lr"] = rate * factor
        self.network.train()
        with precision(self.plan.mixed):
            scores = self.network(*padded(train.posts, rows))
        loss = loss_of(scores, train.labels[rows], train.weights[rows], self.paths)
        self.scaler.scale(loss * len(rows) / self.plan.batch).backward()  # type: ignore[no-untyped-call]
        self.scaler.step(self.optimiser)
        self.scaler.update()
        self.optimiser.zero_grad()
        return loss.detach()

    def _check(self, dev: Examples, history: History) -> None:
        scores = torch.from_numpy(outputs_of(self.network, dev.posts, self.plan.mixed))
        loss = _finite(loss_of(scores, dev.labels, dev.weights, self.paths))
        if all(loss < earlier for _, earlier in history.dev_loss):
            history.best_step = history.step
            self.best = {name: parameter.detach().to("cpu", copy=True) for name, parameter in self.trained.items()}
        history.dev_loss.append([history.step, loss])
        in_vain = sum(step > history.best_step for step, _ in history.dev_loss)
        history.stopped_early = in_vain >= self.plan.patience and history.step < history.steps

    def _state(self) -> dict[str, Tensor]:
        tensors = {f"now/{name}": parameter.detach() for name, parameter in self.trained.items()}
        for number, moments in self.optimiser.state_dict()["state"].items():
            tensors |= {f"{number}/{name}": tensor for name, tensor in moments.items()}
        return tensors | {f"best/{name}": tensor for name, tensor in self.best.items()}

    def _restore(self, tensors: dict[str, Tensor]) -> None:
        parts: dict[str, dict[str, Tensor]] = {}
        for key, tensor in tensors.items():
            part, _, name = key.partition("/")
            parts.setdefault(part, {})[name] = tensor
        self.network.load_state_dict(parts.pop("now"), strict=False)
        self.best = parts.pop("best", {})
        moments = {int(number): values for number, values in parts.items()}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})


def _finite(loss: Tensor) -> float:
    if not math.isfinite(value := float(loss)):
        raise Refusal("Its loss grew without bound. Lower the `rate` in the recipe.")
    return round(value, 5)
