"""Batches of posts of like length, so that little work goes into padding."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from modeling.deep.engine.machine import device, precision, take_cores, within_memory
from modeling.deep.session import current_session
from modeling.learning.ngrams import Array

TOKENS_AT_ONCE = {"cpu": 1024, "mps": 8192, "cuda": 16384}


def training_batches(lengths: Array, classes: Array, size: int, seed: Sequence[int]) -> list[Array]:
    """A post is placed by how long it is for its class. By length alone, batches could hold one class each."""
    random, places = np.random.default_rng(seed), np.empty(len(lengths))
    for name in np.unique(classes):
        rows = random.permutation(np.flatnonzero(classes == name))
        places[rows[np.argsort(lengths[rows], kind="stable")]] = (np.arange(len(rows)) + random.random()) / len(rows)
    batches = np.split(np.argsort(places), range(size, len(places), size))
    return [batches[number] for number in random.permutation(len(batches))]


def padded(posts: Sequence[Array], rows: Array) -> tuple[Tensor, Tensor]:
    """The token numbers, and a mask that is true where they are real."""
    tokens = nn.utils.rnn.pad_sequence([torch.from_numpy(posts[row]) for row in rows], batch_first=True)
    mask = torch.arange(tokens.shape[1]) < torch.tensor([len(posts[row]) for row in rows])[:, None]
    return tokens.to(device()), mask.to(device())


@within_memory()
def outputs_of(network: nn.Module, posts: Sequence[Array], mixed: bool = False) -> Array:
    """The network's output for each post, in their order. There must be at least one."""
    take_cores()
    network.eval()
    order = np.argsort([-len(post) for post in posts], kind="stable")
    parts, start = [], 0
    with torch.no_grad(), precision(mixed):
        while start < len(order):
            rows = order[start : start + max(1, TOKENS_AT_ONCE[device().type] // len(posts[int(order[start])]))]
            parts.append(network(*padded(posts, rows)).float().cpu().numpy())
            start += len(rows)
            current_session().progress.check()
    return np.asarray(np.concatenate(parts)[np.argsort(order)])
