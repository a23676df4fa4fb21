"""Networks and transformers as scikit-learn classifiers. Importing this does not import torch."""

from collections import Counter
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Literal, Self
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from xxhash import xxh3_128_hexdigest

from modeling.deep.architectures import layers_of
from modeling.deep.encoders import NATIVE, full_name, revision_of, tidy
from modeling.deep.levels import fitting, label_weights, level_probabilities, paths_in
from modeling.deep.session import current_session
from modeling.learning.folds import draw_folds
from modeling.learning.ngrams import Array, positions
from modeling.learning.profiles import Profile
from modeling.learning.texts import Context, Texts
from modeling.learning.vectors import word_keys
lazy from modeling.deep.engine.batches import outputs_of
lazy from modeling.deep.engine.checkpoints import Checkpoint
lazy from modeling.deep.engine.loop import Examples, Plan, Training
lazy from modeling.deep.engine.machine import device, seed_with
lazy from modeling.deep.engine.network import WordNetwork
lazy from modeling.deep.engine.transformer import Encoder, from_files, pretrained

FEWEST_DEV, MOST_DEV = 50, 800  # fewer would stop at random, and more are better spent on learning
CLASS_WEIGHT_POWERS = {"none": 0, "root": 0.5, "balanced": 1}
FULL_PRECISION_POSTS = 50
VECTOR_SPREAD = 0.3  # vector files differ tenfold in scale, so all are brought to this one


@dataclass(eq=False)
class DeepLearner(ClassifierMixin, BaseEstimator):
    """`y` is a class for each text or, to learn several levels at once, a table as in `modeling.deep.levels`."""

    epochs: int = 8
    batch: int = 32
    rate: float = 1e-3
    length: int = 128
    patience: int = 2
    class_weight: Literal["none", "root", "balanced"] = "root"
    profile: Profile = Profile()  # noqa: RUF009 (it is frozen)
    seed: int = 0
    reads_texts = True

    def __post_init__(self) -> None:
        for name, lowest, highest in (
            ("epochs", 1, 1000),
            ("batch", 1, 1024),
            ("length", 8, 8192),
            ("patience", 1, 1000),
        ):
            if not lowest <= getattr(self, name) <= highest:
                raise ValueError(f"`{name}` must lie between {lowest} and {highest}")
        if not 0 < self.rate < 1:
            raise ValueError("`rate` must lie between 0 and 1")

    def _start(self, train: Texts, dev: Texts) -> tuple[Any, list[Array], dict[str, float], dict[str, Any]]:
        """A new network, the posts of both parts encoded, each parameter's rate, and further settings of the loop."""
        raise NotImplementedError

    def _keep(self, network: Any) -> None:
        raise NotImplementedError

    def _scores(self, texts: Texts) -> Array:
        raise NotImplementedError

    def fit(self, X: Texts | Iterable[str], y: Any) -> Self:
        texts, labels = Texts.of(X), np.asarray(y)
        classes = None
        if labels.ndim == 1:
            classes, labels = np.unique(labels[:, None], return_inverse=True)
        self.paths_, self.level_ = paths_in(labels), 0
        self.classes_ = np.unique(labels[:, 0]) if classes is None else classes
        train, train_labels, dev, dev_labels = self._with_dev(texts, labels)
        seed_with(self.seed)
        network, posts, rates, settings = self._start(train, dev)

        def examples(posts: list[Array], labels: Array) -> Examples:
            return Examples(posts, labels, label_weights(labels, CLASS_WEIGHT_POWERS[self.class_weight]))

        outside = [repr(self.get_params()), getattr(self, "origin_", "")]
        mark = b"".join([repr(outside).encode(), *(each.tobytes() for each in (*posts, train_labels, dev_labels))])
        plan = Plan(self.epochs, self.batch, self.patience, self.seed, **settings)
        history = Training(network, rates, self.paths_, plan).run(
            examples(posts[: len(train)], train_labels),
            examples(posts[len(train) :], dev_labels) if len(dev) else None,
            Checkpoint(texts.context.folder, xxh3_128_hexdigest(mark)),
        )
        self.facts_ = {"posts": len(train), "dev_posts": len(dev), "steps": history.best_step or history.step}
        self._keep(network)
        return self

    def _with_dev(self, texts: Texts, labels: Array) -> tuple[Texts, Array, Texts, Array]:
        """The project's dev posts if a run offers enough, else a tenth of the training posts, with their copies."""
        if offered := current_session().dev:
            known = np.flatnonzero(fitting(offered[1], self.paths_).min(axis=1).max(axis=1))
            if len(known) >= FEWEST_DEV:
                rows = np.random.default_rng(self.seed).permutation(known)[: 2 * MOST_DEV]
                return texts, labels, offered[0].take(rows), offered[1][rows]
        parts = max(10, len(texts) // MOST_DEV)
        held = (
            draw_folds(np.unique(labels, axis=0, return_inverse=True)[1], texts.groups, parts, self.seed) == parts - 1
        )
        if held.sum() < FEWEST_DEV:
            held[:] = False
        return texts.take(np.flatnonzero(~held)), labels[~held], texts.take(np.flatnonzero(held)), labels[held]

    def at_level(self, level: int) -> Self:
        """The same weights, answering another level's question."""
        view, classes = copy(self), self.paths_[:, level]
        view.level_, view.classes_ = level, np.unique(classes[classes >= 0])
        return view

    def predict_proba(self, X: Texts | Iterable[str]) -> Array:
        texts = Texts.of(X)
        scores = self._scores(texts) if len(texts) else np.zeros((0, len(self.paths_)))
        return level_probabilities(scores, self.paths_[:, self.level_])

    def predict(self, X: Texts | Iterable[str]) -> Array:
        labels: Array = self.classes_[self.predict_proba(X).argmax(axis=1)]
        return labels


@dataclass(eq=False)
class Network(DeepLearner):
    """With `embeddings: vectors` it starts from the run's word vectors, also for words that training did not hold."""

    layers: str = "mozafari-cnn"
    embeddings: Literal["vectors", "scratch"] = "vectors"
    size: int = 100  # of embeddings learned from scratch
    words: int = 30_000

    def __post_init__(self) -> None:
        super().__post_init__()
        layers_of(self.layers)
        if not 1 <= self.size <= 1024:
            raise ValueError("`size` must lie between 1 and 1024")

    @property
    def uses_vectors(self) -> bool:
        return self.embeddings == "vectors"

    def caveat(self, context: Context) -> str | None:
        stood_in = self.uses_vectors and not context.vectors
        return "Embeddings learned from scratch stood in for pretrained vectors." if stood_in else None

    def _words(self, texts: Texts) -> list[list[str]]:
        return [words[: self.length] or [" "] for words in texts.tokens(replace(self.profile, stem=False))]

    def _start(self, train: Texts, dev: Texts) -> tuple[Any, list[Array], dict[str, float], dict[str, Any]]:
        counts = Counter(chain.from_iterable(self._words(train))).most_common(self.words)
        self.keys_ = np.unique(word_keys([" ", *(word for word, count in counts if count > 1)]))
        self.scale_ = 0.0
        if self.uses_vectors and train.context.vectors:
            self.scale_ = VECTOR_SPREAD / (float(train.context.vectors().table[:10_000].std(dtype=float)) or 1)
        self.origin_ = str(self.scale_)
        network, posts = self._built(self._words(train) + self._words(dev), train.context)
        return network, posts, {name: self.rate for name, _ in network.named_parameters()}, {}

    def _built(self, documents: list[list[str]], context: Context) -> tuple[WordNetwork, list[Array]]:
        """Row 0 of either table is for the words that it lacks."""
        keys = word_keys(list(chain.from_iterable(documents)))
        fixed, fixed_rows = np.zeros((1, self.size), np.float32), np.zeros(len(keys), int)
        if self.scale_:
            if not context.vectors:
                raise ValueError("This model needs the word vectors that it was trained with.")
            vectors = context.vectors()
            used, fixed_rows = np.unique(positions(vectors.keys, keys), return_inverse=True)
            fixed = vectors.table[used].astype(np.float32) * self.scale_ * (used >= 0)[:, None]
        numbers = np.c_[positions(self.keys_, keys) + 1, fixed_rows].astype(np.int64)
        posts = np.split(numbers, np.cumsum([len(words) for words in documents])[:-1])
        return WordNetwork(layers_of(self.layers), len(self.keys_) + 1, fixed, len(self.paths_)), posts

    def _keep(self, network: WordNetwork) -> None:
        self.weights_ = network.arrays()

    def _scores(self, texts: Texts) -> Array:
        network, posts = self._built(self._words(texts), texts.context)
        network.load_arrays(self.weights_)
        return outputs_of(network.to(device()), posts)


@dataclass(eq=False)
class Tuned:
    """A fine-tuned model's files, as bytes. The views of all levels hold the same one."""

    files: dict[str, Array]


_loaded: WeakKeyDictionary[Tuned, Encoder] = WeakKeyDictionary()


@dataclass(eq=False)
class Transformer(DeepLearner):
    """Fine-tunes an encoder. With `shared`, a run trains it once for all levels."""

    epochs: int = 3
    batch: int = 16
    rate: float = 2e-5
    encoder: str = NATIVE
    dropout: float = 0.1
    layer_decay: float = 1.0
    frozen_layers: int = 0
    tune_embeddings: bool = False
    use_profile: bool = False
    shared: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.dropout < 1 and 0 < self.layer_decay <= 1):
            raise ValueError("`dropout` must lie below 1, and `layer_decay` above 0 and at most 1")

    def _strings(self, texts: Texts) -> list[str]:
        return list(map(tidy, map(" ".join, texts.tokens(self.profile)) if self.use_profile else texts.strings()))

    def _start(self, train: Texts, dev: Texts) -> tuple[Any, list[Array], dict[str, float], dict[str, Any]]:
        name = full_name(self.encoder, train.context.language)
        network = pretrained(name, len(self.paths_), self.dropout)
        self.origin_ = [name, revision_of(name)]
        posts = network.encode(self._strings(train) + self._strings(dev), self.length)
        rates = network.rates(self.rate, self.layer_decay, self.frozen_layers, self.tune_embeddings)
        return network, posts, rates, {"checks": 2, "decay": True, "mixed": True}

    def _keep(self, network: Encoder) -> None:
        self.tuned_ = Tuned(network.files(self.length))

    def _scores(self, texts: Texts) -> Array:
        """Bulk work takes mixed precision, which is several times faster and moves a probability by about 0.01."""
        if self.tuned_ not in _loaded:
            _loaded[self.tuned_] = from_files(self.tuned_.files)
        network, mixed = _loaded[self.tuned_], len(texts) > FULL_PRECISION_POSTS
        return texts.shared(
            self.tuned_, lambda: outputs_of(network, network.encode(self._strings(texts), self.length), mixed)
        )
