from dataclasses import dataclass, field
from datetime import datetime
from typing import Any


@dataclass(slots=True)
class PostRecord:
    """A post as a file or a live source delivers it."""

    id: str
    text: str
    language: str = ""
    author: str = ""  # stored only as a keyed hash
    posted_at: datetime | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
