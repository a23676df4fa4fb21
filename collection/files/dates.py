"""Dates as spreadsheets write them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache

lazy from dateutil.parser import parse

_DAY_AND_MONTH = re.compile(r"(\d{1,2})[./-](\d{1,2})[./-](19|20)\d\d\b")
_OTHER_DATE = re.compile(r"(19|20)\d\d[./]\d\d?[./]\d|(\d\d?[ -][A-Za-z]{3,9}|[A-Za-z]{3,9}\.? \d\d?),?[ -](19|20)\d\d")


def is_day_first(values: Iterable[str]) -> bool | None:
    """What a column's own values say, as 15/03/2024 does. None if they leave it open."""
    pairs = [(int(match[1]), int(match[2])) for value in values if (match := _DAY_AND_MONTH.match(value))]
    signs = {first > 12 for first, second in pairs if max(first, second) > 12}
    return signs.pop() if len(signs) == 1 else None


@lru_cache(10_000)
def written_date(text: str, day_first: bool | None) -> datetime | None:
    numeric = _DAY_AND_MONTH.match(text)
    if (day_first is None if numeric else not _OTHER_DATE.match(text)) or len(text) > 50:
        return None
    try:
        time: datetime = parse(text, dayfirst=bool(numeric and day_first))
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except ValueError, OverflowError:
        return None
