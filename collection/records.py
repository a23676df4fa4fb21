import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

LONGEST_ID = 255
LONGEST_TEXT = 100_000

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_UNIX_TIME = re.compile(r"(\d{9,10})(\.\d+|\d{3})?")  # seconds or milliseconds


@dataclass(slots=True)
class PostRecord:
    """A post as a file or a live source delivers it."""

    id: str
    text: str
    language: str = ""
    author: str = ""  # stored only as a keyed hash
    posted_at: datetime | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    split: str = ""  # a declared one


def is_storable(text: str) -> bool:
    """PostgreSQL holds no NUL, and UTF-8 no half of a character."""
    try:
        return "\0" not in text and (text.isascii() or bool(text.encode()))
    except UnicodeEncodeError:
        return False


def storable(text: str) -> str:
    return text if is_storable(text) else _UNSTORABLE.sub("\ufffd", text)


def parse_time(value: Any) -> datetime | None:
    """ISO 8601, Unix time or Twitter's old form, in UTC unless it says otherwise. `01/02/2024` is not guessed at."""
    text = str(value or "").strip()
    if unix := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(int(unix[1]), UTC)
    with suppress(ValueError, OverflowError):
        time = datetime.fromisoformat(text.removesuffix(" UTC")) if text[:4].isdigit() else parsedate_to_datetime(text)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return None
