"""What models read. Work that depends on one text alone is done once for a corpus, and fitted work once for a fold."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from collection.text.matching import Matcher
from collection.text.normalise import keeps_accents
from collection.text.tokens import token_line
from modeling.learning.ngrams import Array, Bags, Counts, Symbols, hashes
from modeling.learning.profiles import Profile
lazy from modeling.learning.vectors import Vectors


@dataclass(frozen=True)
class Context:
    """What comes from outside the labelled posts. Large resources are loaded only when a part calls for them."""

    language: str = "en"
    lexicons: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the terms of each category
    vectors: Callable[[], Vectors] | None = None
    thesaurus: Callable[[], Mapping[str, Sequence[str]]] | None = None
    folder: Path | None = None  # for deep models' checkpoints and cached embeddings

    def count_terms(self, texts: Sequence[str]) -> Array:
        """For each text, how many terms of each category it holds."""
        matcher, categories = self._matching
        counts = np.zeros((len(texts), len(self.lexicons)), np.float32)
        for row, text in enumerate(texts if self.lexicons else ()):
            if found := matcher.numbers(text):
                counts[row] = categories[list(found)].sum(axis=0)
        return counts

    @cached_property
    def _matching(self) -> tuple[Matcher, Array]:
        matcher = Matcher(chain.from_iterable(self.lexicons.values()), self.language)
        spell = partial(token_line, accents=keeps_accents(self.language))
        numbers = {spell(term): number for number, term in enumerate(matcher.terms)}
        categories = np.zeros((len(numbers), len(self.lexicons)), bool)
        for column, terms in enumerate(self.lexicons.values()):
            categories[[numbers[line] for line in map(spell, terms) if line in numbers], column] = True
        return matcher, categories


class Texts:
    """Some rows of a corpus, with the duplicate group of each."""

    def __init__(self, texts: Iterable[str], context: Context | None = None, groups: Array | None = None) -> None:
        self.corpus = list(texts)
        self.context = context or Context()
        self.rows = np.arange(len(self.corpus))
        self.groups = hashes(self.corpus) if groups is None else groups
        self._of_corpus: dict[Hashable, Any] = {}
        self._of_rows: dict[Hashable, Any] = {}

    @classmethod
    def of(cls, texts: Texts | Iterable[str]) -> Texts:
        return texts if isinstance(texts, Texts) else cls(texts)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Array) -> Texts:
        part = Texts((), self.context, self.groups[rows])
        part.corpus, part.rows, part._of_corpus = self.corpus, self.rows[rows], self._of_corpus
        return part

    def strings(self) -> list[str]:
        return [self.corpus[row] for row in self.rows]

    def per_text(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        """These rows of a table that `compute` makes for the whole corpus. It must learn nothing from the corpus."""
        return _cached(self._of_corpus, key, compute)[self.rows]

    def shared[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Something made from just these rows, kept for the next model that asks."""
        return _cached(self._of_rows, key, compute)

    def corpus_tokens(self, profile: Profile) -> list[list[str]]:
        return _cached(self._of_corpus, profile, lambda: profile.tokenise(self.corpus, self.context.language))

    def tokens(self, profile: Profile) -> list[list[str]]:
        tokens = self.corpus_tokens(profile)
        return [tokens[row] for row in self.rows]

    def word_counts(self, profile: Profile) -> Counts:
        """Kept under the same key as a feature set's word 1-grams, so that they are counted once."""
        counts: Counts = self.per_text(
            ("word", 1, 1, profile), lambda: Symbols.words(self.corpus_tokens(profile)).count(1, 1)
        )
        return counts

    def corpus_bags(self, profile: Profile, low: int, high: int) -> Bags:
        key = "bags", profile, low, high
        return _cached(self._of_corpus, key, lambda: Bags.of(self.corpus_tokens(profile), low, high))


def _cached[T](cache: dict[Hashable, Any], key: Hashable, compute: Callable[[], T]) -> T:
    if key not in cache:
        cache[key] = compute()
    value: T = cache[key]
    return value
