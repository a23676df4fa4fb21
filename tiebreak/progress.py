"""How long work reports on itself, without knowing who listens."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

lazy from tqdm import tqdm

REDRAW_S = 0.3


class Cancelled(BaseException):
    """Someone asked the work to stop. Like KeyboardInterrupt, it passes through `except Exception`."""


class Progress:
    """Keeps the figures in memory, so it is cheap to call and safe inside a transaction. A job publishes them."""

    def __init__(self) -> None:
        self.title = ""
        self.done = 0
        self.total: int | None = None
        self.lines: list[str] = []
        self.cancelled = False

    def step(self, title: str, total: int | None = None) -> None:
        self.title, self.done, self.total = title, 0, total
        self.check()

    def advance(self, count: int = 1) -> None:
        self.done += count
        self.check()

    def log(self, line: str) -> None:
        """Add to the job's log, which must hold no post text and no secret."""
        self.lines.append(line)

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled


@contextmanager
def on_terminal(progress: Progress | None = None, prefix: str = "") -> Iterator[Progress]:
    """Draw a bar on standard error while the block runs, if a person is watching."""
    progress = progress or Progress()
    stop = threading.Event()

    def draw() -> None:
        while not stop.wait(REDRAW_S):
            title = progress.title
            with tqdm(desc=prefix + title, total=progress.total, initial=progress.done, unit="", leave=False) as bar:
                while not stop.wait(REDRAW_S) and progress.title == title:
                    bar.total, bar.n = progress.total, progress.done
                    bar.refresh()

    if not sys.stderr.isatty():
        yield progress
        return
    thread = threading.Thread(target=draw, daemon=True)
    thread.start()
    try:
        yield progress
    finally:
        stop.set()
        thread.join()
