"""Testing a source before it starts. Nothing is stored."""

import time
from contextlib import closing
from dataclasses import dataclass, field

from django.contrib.auth.models import User

from collection.models import Source
from collection.records import PostRecord
from collection.sources.backoff import odd_replies_as_setbacks
from collection.sources.client import Setback
from collection.sources.credentials import check_may_spend
from collection.sources.filters import Sieve
from collection.sources.kinds import client_for
from tiebreak.errors import Refusal

SECONDS = 4
PAGES = 3
SHOWN = 5


@dataclass
class Trial:
    summary: str
    examples: list[PostRecord] = field(default_factory=list)


def try_source(source: Source, user: User | None = None) -> Trial:
    check_may_spend(source, user)
    source = Source.objects.get(pk=source.pk)  # a copy, whose cursor is never saved
    source.cursor = {}
    client, sieve = client_for(source), Sieve(source)
    read, kept, warnings, deadline = 0, [], [], time.monotonic() + SECONDS
    try:
        with odd_replies_as_setbacks():
            if summary := client.trial():
                return Trial(summary)
            with closing(client.batches()) as batches:
                for page, batch in enumerate(batches, 1):
                    read, source.cursor = read + batch.read, batch.cursor or source.cursor
                    kept += sieve(batch.posts)
                    warnings += [batch.warning] if batch.warning else []
                    paged_enough = page >= PAGES and source.kind not in Source.STREAMS
                    if len(kept) >= SHOWN or time.monotonic() > deadline or paged_enough or batch.rest > 0:
                        break
    except Setback as setback:
        raise Refusal(str(setback)) from None
    summary = f"The service answers. Of {read:,} posts, the filters would keep {len(kept):,}."
    return Trial(" ".join([summary, *warnings]), kept[:SHOWN])
