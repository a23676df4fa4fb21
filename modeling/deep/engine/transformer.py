"""Loading Hugging Face encoders, to fine-tune them or to embed with them."""

import json
import math
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn

from modeling.deep.encoders import folder_of
from modeling.deep.engine.machine import device, fast_type, within_memory
from modeling.learning.ngrams import Array
from tiebreak.errors import Refusal

transformers.logging.set_verbosity_error()  # that a new head has no weights yet is no news
transformers.logging.disable_progress_bar()

SAFELY = {"trust_remote_code": False, "local_files_only": True}
DROPOUTS = ("hidden_dropout_prob", "dropout", "classifier_dropout", "classifier_dropout_prob", "seq_classif_dropout")


class Encoder(nn.Module):
    """A tokenizer with its model. This one classifies."""

    kind = transformers.AutoModelForSequenceClassification

    def __init__(self, folder: Path, dtype: torch.dtype = torch.float32, **changes: Any) -> None:
        super().__init__()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **SAFELY)
        config = transformers.AutoConfig.from_pretrained(folder, **SAFELY)
        config.update({key: value for key, value in changes.items() if hasattr(config, key)})
        self.model, loading = self.kind.from_pretrained(
            folder, config=config, dtype=dtype, ignore_mismatched_sizes=True, output_loading_info=True, **SAFELY
        )
        # transformers makes up what a folder lacks, and training on that would pass for a poor result.
        if len(loading["missing_keys"]) > len(self.model.state_dict()) / 2:
            raise ValueError("its weights do not fit its config.json")
        if len(self.tokenizer) <= len(self.tokenizer.all_special_ids) or self.tokenizer.pad_token_id is None:
            raise ValueError("it has no tokenizer, or none that can pad")
        self.most_tokens = min(self.tokenizer.model_max_length, getattr(config, "max_position_embeddings", 10**6) - 2)
        self.to(device())

    def encode(self, texts: Sequence[str], length: int) -> list[Array]:
        encoded = self.tokenizer(list(texts), truncation=True, max_length=min(length, self.most_tokens))
        return [np.array(numbers or [self.tokenizer.pad_token_id], np.int64) for numbers in encoded["input_ids"]]

    def _read(self, tokens: Tensor, mask: Tensor) -> Any:
        return self.model(input_ids=tokens.masked_fill(~mask, self.tokenizer.pad_token_id), attention_mask=mask.long())

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        scores: Tensor = self._read(tokens, mask).logits
        return scores

    def rates(self, rate: float, decay: float, frozen: int, tune_embeddings: bool) -> dict[str, float]:
        """The rate of each parameter that is trained. It falls by `decay` with each layer from the top."""
        body = set(self.model.base_model.parameters())
        numbers = {name: re.search(r"\.(\d+)\.", name) for name, each in self.named_parameters() if each in body}
        top = max((int(match[1]) + 1 for match in numbers.values() if match), default=1)
        heights = {name: int(match[1]) if match else -1 if "embed" in name else top for name, match in numbers.items()}
        lowest = min(frozen, top - 1) or -int(tune_embeddings)
        heights = {name: heights.get(name, top) for name, _ in self.named_parameters()}
        return {name: rate * decay ** (top - height) for name, height in heights.items() if height >= lowest}

    def files(self, length: int) -> dict[str, Array]:
        """As plain transformers saves it. Weights are kept in half precision, and load in full."""
        self.tokenizer.model_max_length = min(length, self.most_tokens)
        with tempfile.TemporaryDirectory() as folder:
            self.tokenizer.save_pretrained(folder)
            self.model.half().save_pretrained(folder)
            config = Path(folder) / "config.json"
            config.write_text(json.dumps(json.loads(config.read_bytes()) | {"dtype": "float32"}))
            return {file.name: np.fromfile(file, np.uint8) for file in sorted(Path(folder).iterdir())}


class Embedder(Encoder):
    """Gives the mean over a post's tokens at half and at three quarters of the depth, and drops the layers above.

    The top layers keep the topic and lose the wording, so these tell offence better, and cost less.
    """

    kind = transformers.AutoModel

    def __init__(self, folder: Path, dtype: torch.dtype = torch.float32) -> None:
        depth = transformers.AutoConfig.from_pretrained(folder, **SAFELY).num_hidden_layers
        super().__init__(folder, dtype, num_hidden_layers=math.ceil(depth * 3 / 4), output_hidden_states=True)
        self.middle = depth // 2

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        layers = self._read(tokens, mask).hidden_states
        states = torch.cat([layers[self.middle], layers[-1]], 2)
        return (states.float() * mask[:, :, None]).sum(1) / mask.sum(1, keepdim=True)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except Exception as error:
        reason = "it needs code of its own, which is never run" if "custom code" in str(error) else str(error)
        raise Refusal(f"The encoder “{name}” cannot be loaded: {' '.join(reason.split())[:200]}") from None


def pretrained(name: str, outputs: int, dropout: float) -> Encoder:
    names = {number: str(number) for number in range(outputs)}
    head = {"id2label": names, "label2id": {text: number for number, text in names.items()}, "problem_type": None}
    with _blaming(name):
        return Encoder(folder_of(name), torch.float32, **head, **dict.fromkeys(DROPOUTS, dropout))


def embedder(name: str, revision: str = "") -> Embedder:
    with _blaming(name):
        return Embedder(folder_of(name, revision), fast_type())


def try_loading(name: str) -> None:
    with _blaming(name):
        Embedder(folder_of(name))


@within_memory()
def from_files(files: Mapping[str, Array]) -> Encoder:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for name, content in files.items():
            content.tofile(Path(folder) / Path(name).name)
        return Encoder(Path(folder))
