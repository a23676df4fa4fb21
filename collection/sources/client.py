"""The interface between a service and the code that stores its posts."""

import sys
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar, Literal

from collection.models import Source
from collection.records import PostRecord, storable
from collection.sources.credentials import key_of

# A stream hands over its posts at this size or age. Small batches keep SQLite's write lock free for votes.
BATCH_POSTS = 250
BATCH_S = 0.5


@dataclass
class Batch:
    """One page, or a moment of a stream. It is stored whole or not at all."""

    posts: list[PostRecord] = field(default_factory=list)
    cursor: dict[str, Any] | None = None  # where to carry on after it, if that has moved
    read: int = 0  # posts delivered, wanted or not; X bills for each
    deleted: list[str] = field(default_factory=list)
    deleted_authors: list[str] = field(default_factory=list)
    rest: float = 0  # seconds that the service wants before the next request
    reached: datetime | None = None  # how far a replay has come
    warning: str = ""


Batches = Generator[Batch]


class Setback(Exception):
    """A failure that may pass. One that will not is a Refusal."""

    def __init__(
        self, message: str, kind: Literal["network", "server", "limit"] = "server", until: float | None = None
    ) -> None:
        super().__init__(message)
        self.kind, self.until = kind, until  # `until` is the Unix time that the service named


class CapReached(Exception):
    """What is left of the cap is less than the next request might cost."""


class Client:
    """Reads from `source.cursor` on. A stream never ends by itself; the others end when they have caught up."""

    poll_s: ClassVar[int] = 60  # the pause between passes when running continuously
    recheck_size: ClassVar[int] = 0

    def __init__(self, source: Source) -> None:
        self.source, self.options, self.key = source, source.options, key_of(source)

    def batches(self) -> Batches:
        raise NotImplementedError

    def trial(self) -> str | None:
        """Test the set-up without reading posts, where they cost money, and say how it went."""
        return None

    def recheck(self, posts: Sequence[tuple[str, Any]]) -> Batch:
        """Which of at most `recheck_size` (id, metadata) are gone."""
        raise NotImplementedError

    def tidy(self) -> None:
        """Remove whatever was set up on the service."""

    @property
    def room(self) -> int:
        return sys.maxsize if self.source.cap is None else self.source.cap - self.source.used

    def quote(self, words: object) -> str:
        """A service's own words, fit for a page or a log."""
        text = storable(" ".join(str(words).split()))
        return (text.replace(self.key, "[key]") if self.key else text)[:300]
