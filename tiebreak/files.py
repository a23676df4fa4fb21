import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from tiebreak.errors import Refusal


@contextmanager
def replacing(out: Path) -> Iterator[IO[bytes]]:
    """Write a file whole or not at all: a failure leaves no part of it, and keeps what was there."""
    if out.is_dir() or not out.parent.is_dir():
        raise Refusal(f"Cannot write {out}: " + ("it is a folder." if out.is_dir() else "its folder does not exist."))
    draft = out.with_name(f".{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            yield file
        draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)
