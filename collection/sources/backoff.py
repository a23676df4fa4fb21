import logging
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from collection.sources.client import Setback

log = logging.getLogger(__name__)

NETWORK_STEP_S, LONGEST_NETWORK_S = 0.25, 16
SERVER_S, LONGEST_SERVER_S = 5, 320
LIMIT_S, LONGEST_LIMIT_S = 60, 900
LONGEST_NAMED_S = 26 * 3600
FORGIVEN_AFTER_S = 60


class Backoff:
    """The waits that X prescribes. The other services prescribe none, and get the same."""

    def __init__(self) -> None:
        self.failures = {"network": 0, "server": 0, "limit": 0}
        self.retried_at = 0.0

    def after(self, setback: Setback) -> float:
        """Seconds to wait."""
        now = time.time()
        if now - self.retried_at > FORGIVEN_AFTER_S:
            self.failures = dict.fromkeys(self.failures, 0)
        earlier = self.failures[setback.kind]
        self.failures[setback.kind] += 1
        if setback.until and setback.until > now:
            wait = min(setback.until - now, LONGEST_NAMED_S)
        elif setback.kind == "network":
            wait = min(NETWORK_STEP_S * earlier, LONGEST_NETWORK_S)
        else:
            first, longest = (LIMIT_S, LONGEST_LIMIT_S) if setback.kind == "limit" else (SERVER_S, LONGEST_SERVER_S)
            wait = min(first * 2 ** min(earlier, 20), longest)
        self.retried_at = now + wait
        return wait


@contextmanager
def odd_replies_as_setbacks() -> Iterator[None]:
    """One reply of an unexpected shape must not end weeks of collecting. The error's text may quote a post."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        log.warning("A source met a %s:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
        raise Setback("The service sent a reply that Tiebreak does not understand.") from None
