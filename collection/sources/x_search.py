"""X's recent and full-archive search."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import xxhash
from django.utils import timezone

from collection.models import Source
from collection.sources.client import Batch, Batches, CapReached, Setback
from collection.sources.x import MOST_PER_POST, XClient
from collection.sources.x_queries import NO_RETWEETS, queries_of

SMALLEST_PAGE = 10
SETTLING = timedelta(seconds=30)  # X refuses an `end_time` in the last ten seconds
RECENT = timedelta(days=7, minutes=-5)
FIRST_ID_MS = 1288834974657  # an id holds the milliseconds since then, above its low 22 bits
QUERIES_TRIED = 3


class XSearch(XClient):
    """Each pass reads from a fixed moment back to the previous pass's newest post.

    Fixing the moment first means that a page which was lost to a kill is the same page when it is asked for again,
    and X bills a post once a day. Queries take turns, so that the first does not use up the cap.
    """

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.archive = source.kind == Source.Kind.X_ARCHIVE
        self.queries = {xxhash.xxh3_64_hexdigest(query.encode()): query for query in queries_of(source)}

    def batches(self) -> Batches:
        cursor = self.source.cursor
        if not cursor.get("turns") or not self._in_reach(datetime.fromisoformat(cursor["end"])):
            end = timezone.now() - SETTLING
            if until := self.options.get("until"):
                end = min(end, _midnight(until) + timedelta(days=1))
            if cursor.get("end") == _stamp(end):
                return  # the period is over, and has been read
            turns = [{"query": name} for name in self.queries]
            yield Batch(cursor={"since": cursor.get("since", {}), "end": _stamp(end), "turns": turns})
        while self.source.cursor["turns"]:
            yield self._page(self.source.cursor)

    def _page(self, cursor: dict[str, Any]) -> Batch:
        turn, *waiting = cursor["turns"]
        if not (query := self.queries.get(turn["query"])):  # the lexicon has changed
            return Batch(cursor=cursor | {"turns": waiting})
        expand = NO_RETWEETS not in query
        affordable = self.room // (MOST_PER_POST if expand else 1)
        if affordable < SMALLEST_PAGE:
            raise CapReached
        size = min(500 if self.archive else 100, max(SMALLEST_PAGE, affordable // len(cursor["turns"])))
        if 0 < affordable - size < SMALLEST_PAGE:  # leave no remainder too small to ask for
            size = affordable if affordable < 2 * SMALLEST_PAGE else affordable - SMALLEST_PAGE
        payload = self.get(
            "/2/tweets/search/all" if self.archive else "/2/tweets/search/recent",
            query=query,
            max_results=size,
            end_time=cursor["end"],
            next_token=turn.get("token"),
            **self._start(cursor["since"].get(turn["query"])),
            **self.fields(expand),
        )
        if "meta" not in payload:
            raise Setback(f"X could not search: {self.complaint(payload)}")
        meta, since = payload["meta"], cursor["since"]
        newest = turn.get("newest") or meta.get("newest_id")
        if token := meta.get("next_token"):
            waiting.append(turn | {"token": token, "newest": newest})
        elif newest:
            since = since | {turn["query"]: newest}
        batch = self.batch_of(payload, cursor | {"turns": waiting, "since": since})
        batch.rest = max(batch.rest, 1 if self.archive else 0)
        return batch

    def _start(self, since_id: str | None) -> dict[str, str]:
        if since_id and self._in_reach(datetime.fromtimestamp(((int(since_id) >> 22) + FIRST_ID_MS) / 1000, UTC)):
            return {"since_id": since_id}
        return {"start_time": _stamp(_midnight(self.options["since"]))} if self.archive else {}

    def _in_reach(self, when: datetime) -> bool:
        return self.archive or timezone.now() - when < RECENT

    def trial(self) -> str:
        if self.archive:  # the counts endpoint takes only the shorter queries
            tried = [query for query in self.queries.values() if len(query) <= 512][:QUERIES_TRIED]
        else:
            tried = list(self.queries.values())[:QUERIES_TRIED]
        metas = [self.api.get_recent_tweets_count(query).get("meta", {}) for query in tried or ["the lang:en"]]
        total = sum(meta.get("total_tweet_count", meta.get("total_post_count", 0)) for meta in metas)
        size = f" In the last seven days, {total:,} posts matched {len(tried)} of its {len(self.queries)} queries."
        return "X accepts the token." + (size if tried else "")


def _midnight(day: str) -> datetime:
    return datetime.combine(date.fromisoformat(day), time(), UTC)


def _stamp(when: datetime) -> str:
    return when.strftime("%Y-%m-%dT%H:%M:%SZ")
