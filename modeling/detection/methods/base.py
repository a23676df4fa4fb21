"""What every detector does: judge one session after another, in bounded memory."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from collection.text.matching import Matcher
from modeling.learning.ngrams import Array

FLAGGED = 0.5  # a score from here up is a flag

State = Mapping[str, Array]
Fetch = Callable[[Array], list[str]]  # the text of each id, or "" for a post that is gone


@dataclass
class Posts:
    ids: Array
    texts: list[str]

    @classmethod
    def none(cls) -> Posts:
        return cls(np.zeros(0, np.int64), [])

    @classmethod
    def joined(cls, parts: Sequence[Posts]) -> Posts:
        return cls(np.concatenate([part.ids for part in parts]), [text for part in parts for text in part.texts])

    def __len__(self) -> int:
        return len(self.texts)

    def where(self, mask: Array) -> Posts:
        return Posts(self.ids[mask], [self.texts[row] for row in np.flatnonzero(mask)])

    def latest(self, most: int) -> Posts:
        return Posts(self.ids[-most:], self.texts[-most:])


class Detector:
    """Its state names posts by id and holds no text, so a post that is taken down is gone when it is restored."""

    def __init__(self, examples: Sequence[str], keywords: Iterable[str], language: str) -> None:
        self.examples, self.language = list(examples), language
        self.matcher = Matcher(keywords, language)
        self.confirmed: list[str] = []
        self.refuted: list[str] = []

    def learn(self, confirmed: list[str], refuted: list[str]) -> None:
        """What annotators have said of flagged posts. It replaces what they had said before."""
        self.confirmed, self.refuted = confirmed, refuted

    def judge(self, sessions: Sequence[Posts]) -> Array:
        """A score from 0 to 1 for each post of the next sessions. None depends on a later session."""
        raise NotImplementedError

    def state(self) -> State:
        raise NotImplementedError

    def restore(self, state: State, fetch: Fetch) -> None:
        raise NotImplementedError
