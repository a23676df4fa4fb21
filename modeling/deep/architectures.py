"""Networks as data: the layers between the word embeddings and the softmax. A recipe may list its own."""

import re
from typing import NamedTuple

_FIERI = "{0} 512{1}, dropout 0.2, {0} 256{1}, dropout 0.2, {2}, dense 64"
ARCHITECTURES = {
    "mozafari-cnn": "conv 64 4, pool 2, max",
    "mozafari-cnn-gru": "dropout 0.2, conv 100 4, pool 4, gru 100, max",
    "mozafari-cnn-lstm": "dropout 0.2, conv 100 4, pool 4, lstm 100, max",
    "mozafari-bilstm-cnn": "dropout 0.2, bilstm 128, conv 100 2, mean+max, dense 64",
    "fieri-cnn": _FIERI.format("conv", " 3", "max"),
    **{f"fieri-{kind}": _FIERI.format(kind, "", "max") for kind in ("lstm", "bilstm", "gru", "bigru")},
    "mucs-cnn-lstm": "conv 128 5, pool 2, lstm 128, max, dropout 0.5",
}

_SIZE = r" [1-9]\d{0,3}"
_ANYWHERE = rf"dense{_SIZE}|dropout 0\.\d+"
_ON_WORDS = rf"conv{_SIZE} [1-9]|pool [1-9]|(bi)?(lstm|gru){_SIZE}"
_NETWORK = re.compile(rf"(({_ON_WORDS}|{_ANYWHERE}), )*(max|mean\+max)(, ({_ANYWHERE}))*")


class Layer(NamedTuple):
    kind: str
    sizes: list[float]


def layers_of(description: str) -> list[Layer]:
    layers = [layer.split() for layer in ARCHITECTURES.get(description, description).split(",")]
    if not _NETWORK.fullmatch(", ".join(map(" ".join, layers))):
        raise ValueError(
            f"`layers` is one of {', '.join(ARCHITECTURES)}, or a line such as “conv 64 4, pool 2, bigru 100, max, "
            "dropout 0.2, dense 64”, with one `max` or `mean+max` after the layers that read word by word"
        )
    return [Layer(kind, [float(size) for size in sizes]) for kind, *sizes in layers]
