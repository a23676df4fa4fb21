"""The offensive posts that a detection starts from."""

from collections.abc import Iterable

from annotation.sampling.examples import MOST_READ, Examples
from collection.records import PostRecord
from tiebreak.errors import Refusal

FEWEST, MOST = 2, MOST_READ
LONGEST = 2000  # characters of a post that are read, so that memory has a bound


def typed_examples(texts: Iterable[str]) -> Examples:
    return Examples([PostRecord("", text.strip()) for text in texts if text.strip()], [])


def require_enough(count: int) -> None:
    if count < FEWEST:
        raise Refusal(f"A detection needs at least {FEWEST} offensive examples, and has {count}. Try a hundred.")
    if count > MOST:
        raise Refusal(f"A detection takes at most {MOST:,} examples. With more labels than that, train a model.")
