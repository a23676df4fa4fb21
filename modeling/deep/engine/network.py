"""Builds a network from its list of layers. Padding never reaches a result, so a post scores the same in any batch."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from modeling.deep.architectures import Layer
from modeling.learning.ngrams import Array

LOWEST = -1e4


class Step(nn.Module):
    """One layer. Its input is shaped post, word, channel, or post, channel once the words are pooled."""

    def __init__(self, layer: Layer, channels: int) -> None:
        super().__init__()
        self.kind, self.sizes = layer
        sizes = [int(size) for size in layer.sizes]
        self.parts = nn.ModuleList()
        self.channels = channels * (2 if self.kind == "mean+max" else 1)
        if self.kind == "conv":
            self.parts.append(nn.Linear(channels * sizes[1], sizes[0]))
        elif self.kind == "dense":
            self.parts.append(nn.Linear(channels, sizes[0]))
        elif self.kind.endswith(("lstm", "gru")):
            cell = nn.LSTM if self.kind.endswith("lstm") else nn.GRU
            self.parts.extend(cell(channels, sizes[0], batch_first=True) for _ in range(1 + self.kind.startswith("bi")))
            for name, weights in self.parts.named_parameters():
                if "weight_ih" in name:  # torch scales these by the layer's width, which leaves a wide one deaf
                    nn.init.normal_(weights, std=channels**-0.5)
        if self.parts:
            self.channels = sizes[0] * len(self.parts)

    def forward(self, values: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        padding = ~mask[:, :, None]
        match self.kind:
            case "dropout":
                values = functional.dropout(values, self.sizes[0], self.training)
            case "dense":
                values = self.parts[0](values).relu()
            case "conv":  # a product with each window: Conv1d plans anew for every length, which is slower
                width = int(self.sizes[1])
                values = functional.pad(values.masked_fill(padding, 0), (0, 0, (width - 1) // 2, width // 2))
                windows = [values[:, start : start + mask.shape[1]] for start in range(width)]
                values = self.parts[0](torch.cat(windows, 2)).relu()
            case "pool":
                width = int(self.sizes[0])
                values = values.masked_fill(padding, LOWEST).transpose(1, 2)
                values, mask = functional.max_pool1d(values, width, ceil_mode=True).transpose(1, 2), mask[:, ::width]
                values = values.masked_fill(~mask[:, :, None], 0)
            case "max":
                values = values.masked_fill(padding, LOWEST).max(1).values
            case "mean+max":
                mean = values.masked_fill(padding, 0).sum(1) / mask.sum(1, keepdim=True)
                values = torch.cat([mean, values.masked_fill(padding, LOWEST).max(1).values], 1)
            case _:
                backwards = [_reversed(cell(_reversed(values, mask))[0], mask) for cell in self.parts[1:]]
                values = torch.cat([self.parts[0](values)[0], *backwards], 2)
        return values, mask


def _reversed(values: Tensor, mask: Tensor) -> Tensor:
    """Each post's words last to first, with the padding still behind them."""
    places = (mask.sum(1, keepdim=True) - 1 - torch.arange(mask.shape[1], device=mask.device)) % mask.shape[1]
    return values.gather(1, places[:, :, None].expand_as(values))


class WordNetwork(nn.Module):
    """A word is two numbers: its row in the learned embeddings, and in a fixed table of vectors. Their sum is read."""

    def __init__(self, layers: Sequence[Layer], words: int, fixed: Array, outputs: int) -> None:
        super().__init__()
        self.fixed: Tensor
        self.register_buffer("fixed", torch.from_numpy(fixed), persistent=False)
        channels = fixed.shape[1]
        self.embeddings = nn.Embedding(words, channels)
        nn.init.normal_(self.embeddings.weight, std=0.1)
        self.steps = nn.ModuleList()
        for layer in layers:
            self.steps.append(step := Step(layer, channels))
            channels = step.channels
        self.head = nn.Linear(channels, outputs)

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        values = self.embeddings(words[:, :, 0]) + self.fixed[words[:, :, 1]]
        for step in self.steps:
            values, mask = step(values, mask)
        scores: Tensor = self.head(values)
        return scores

    def arrays(self) -> dict[str, Array]:
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}

    def load_arrays(self, arrays: dict[str, Array]) -> None:
        self.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
