"""How long work reports on itself, without knowing who listens."""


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
