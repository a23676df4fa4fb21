"""Frozen sentence embeddings as a feature set. A text is embedded once, whatever the fold, run or worker."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from modeling.deep.cache import EmbeddingCache, key_of
from modeling.deep.encoders import NATIVE_SENTENCES, folder_of, full_name, revision_of, tidy
from modeling.deep.session import current_session
from modeling.learning.features import Measures
from modeling.learning.ngrams import Array
from modeling.learning.texts import Texts
from tiebreak.errors import Refusal
lazy from modeling.deep.engine.batches import outputs_of
lazy from modeling.deep.engine.transformer import Embedder, embedder

LENGTH = 128  # tokens
SAVED_EVERY = 1000  # texts


@dataclass(eq=False)
class Sentences(Measures):
    encoder: str = NATIVE_SENTENCES

    def learn(self, X: Texts, y: Array) -> Array:
        self.name_ = full_name(self.encoder, X.context.language)
        self.revision_ = revision_of(self.name_)
        return self.measure(X)

    def measure(self, X: Texts) -> Array:
        key = "sentences", self.name_, self.revision_
        table: Array = X.per_text(key, lambda: embed(X.corpus, self.name_, self.revision_, X.context.folder))
        return table


def embed(texts: Sequence[str], name: str, revision: str, folder: Path | None) -> Array:
    keys = list(map(key_of, texts))
    with closing(EmbeddingCache(folder, f"{name} {revision}")) as cache:
        vectors = cache.get(set(keys))
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in vectors}
        waiting = sorted(missing, key=lambda key: len(missing[key]))
        progress = current_session().progress
        if len(waiting) > SAVED_EVERY:
            progress.step("Embedding posts", len(waiting))
        for start in range(0, len(waiting), SAVED_EVERY):
            batch = waiting[start : start + SAVED_EVERY]
            rows = compute([missing[key] for key in batch], name, revision)
            cache.add(fresh := {key: row.tobytes() for key, row in zip(batch, rows, strict=True)})
            vectors |= fresh
            progress.advance(len(batch) if len(waiting) > SAVED_EVERY else 0)
    return np.array([np.frombuffer(vectors[key], np.float16) for key in keys], np.float32)


def compute(texts: Sequence[str], name: str, revision: str) -> Array:
    network = _embedder(name, revision)
    return outputs_of(network, network.encode(list(map(tidy, texts)), LENGTH)).astype(np.float16)


@lru_cache(maxsize=2)
def _embedder(name: str, revision: str) -> Embedder:
    if folder_of(name, revision).name != revision and revision_of(name) != revision:
        raise Refusal(f"The files of the encoder “{name}” have changed since this model was trained. Train it again.")
    return embedder(name, revision)
