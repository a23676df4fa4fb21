"""What jobs there are. Modules in an app's `jobs` package register them, and anyone can start one by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tiebreak.discovery import modules_in
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress

# Each queue has a worker of its own, with this many threads. Sources mostly wait for the network.
QUEUES = {"default": 1, "training": 1, "deep": 1, "sources": 32}


@dataclass(frozen=True)
class FanOut:
    """Returned by a job to run pieces side by side. When all have ended it is called again, one `stage` further."""

    kind: str
    pieces: Sequence[dict[str, Any]]  # the arguments of each; one with a `kind` of its own overrides the above
    step: str = ""


Handler = Callable[[Job, Progress], dict[str, Any] | FanOut]


@dataclass(frozen=True)
class Kind:
    run: Handler
    title: str
    queue: str
    undo: Callable[[Job], None] | None


_kinds: dict[str, Kind] = {}
_chores: list[Callable[[], None]] = []


def job_kind(
    name: str, title: str, queue: str = "default", undo: Callable[[Job], None] | None = None
) -> Callable[[Handler], Handler]:
    """Register a job. It must bear being run again after a kill.

    `undo` tidies up after it has failed or been cancelled. In the result, `summary` is a sentence for people, and
    `url` is the page that they see next: give it by `reverse_lazy`, so that a command need not load the routes.
    """

    def register(run: Handler) -> Handler:
        _kinds[name] = Kind(run, title, queue, undo)
        return run

    return register


def chore(function: Callable[[], None]) -> Callable[[], None]:
    """Register something quick that the server does every few seconds, such as starting jobs that are due."""
    _chores.append(function)
    return function


def kind_named(name: str) -> Kind:
    modules_in("jobs")
    return _kinds[name]


def kind_names() -> list[str]:
    modules_in("jobs")
    return list(_kinds)


def chores() -> list[Callable[[], None]]:
    modules_in("jobs")
    return _chores
