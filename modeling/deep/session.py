"""What surrounds one fit: who watches it, and what it may stop early on. An estimator works without any of it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from tiebreak.progress import Progress
lazy from modeling.learning.ngrams import Array
lazy from modeling.learning.texts import Texts

type Labelled = tuple[Texts, Array]  # named in a dataclass itself, they would be imported at once


@dataclass
class History:
    """Points of the curves are [step, loss]."""

    steps: int
    step: int = 0
    loss: list[list[float]] = field(default_factory=list)
    dev_loss: list[list[float]] = field(default_factory=list)
    best_step: int = 0
    pace: float = 0.0  # seconds for a step, of late
    stopped_early: bool = False

    @property
    def seconds_left(self) -> float:
        return 0 if self.stopped_early else self.pace * (self.steps - self.step)


@dataclass
class Session:
    progress: Progress = field(default_factory=Progress)
    dev: Labelled | None = None
    on_step: Callable[[History], None] = lambda history: None


_current: ContextVar[Session | None] = ContextVar("session", default=None)


def current_session() -> Session:
    return _current.get() or Session()


@contextmanager
def in_session(session: Session) -> Iterator[None]:
    token = _current.set(session)
    try:
        yield
    finally:
        _current.reset(token)
