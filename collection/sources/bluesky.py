"""Bluesky's Jetstream, version 2: every new post, over a WebSocket, with no key."""

import time
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import urlencode

import orjson
from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from collection.records import PostRecord, parse_time
from collection.sources import config
from collection.sources.client import BATCH_POSTS, BATCH_S, Batch, Batches, Client, Setback
from collection.text.languages import best_tag
from tiebreak.errors import Refusal

ROUTE = "/xrpc/network.bsky.jetstream.subscribeEvents"
POSTS = "app.bsky.feed.post"
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
TIMEOUT_S = 10
QUIET_S = 2  # a silence this long means that a replay has caught up
DEAD_S = 60  # and one this long, that the stream is stuck


class Bluesky(Client):
    def batches(self) -> Batches:
        # A time, unlike a sequence number, is a cursor on every Jetstream instance.
        self.first = self.last = self.resumed = self.source.cursor
        query: dict[str, Any] = {"collections": POSTS}
        if since := parse_time(self.last.get("time")):
            query["cursor"] = (since - EPOCH) // timedelta(microseconds=1)
        address = f"{config.text('BLUESKY_URL').rstrip('/')}{ROUTE}?{urlencode(query)}"
        try:
            with connect(address, open_timeout=TIMEOUT_S, close_timeout=0.5, compression=None, max_size=2**23) as line:
                yield from self._listen(line)
        except InvalidStatus as error:
            status = error.response.status_code
            if status == 429:
                raise Setback("Bluesky asks for fewer connections.", "limit") from None
            if status >= 500:
                raise Setback(f"Bluesky has a fault (HTTP {status}).") from None
            raise Refusal(f"Bluesky refused the stream (HTTP {status}). Check TIEBREAK_BLUESKY_URL.") from None
        except (OSError, WebSocketException) as error:
            raise Setback(f"Bluesky cannot be reached ({type(error).__name__}).", "network") from None

    def _listen(self, line: ClientConnection) -> Batches:
        heard = time.monotonic()
        while True:
            batch, due, setback = Batch(), time.monotonic() + BATCH_S, None
            try:
                while batch.read < BATCH_POSTS and (left := due - time.monotonic()) > 0:
                    self._take(line.recv(left, decode=False), batch)
                    heard = time.monotonic()
            except TimeoutError:
                if time.monotonic() - heard > DEAD_S:
                    setback = Setback("Bluesky's stream fell silent.", "network")
            except WebSocketException:
                setback = Setback("The connection to Bluesky was cut.", "network")
            except Setback as error:
                setback = error
            batch.cursor = self.last
            batch.reached = parse_time(self.last.get("time")) if time.monotonic() - heard < QUIET_S else None
            if self.first and not self.source.cursor:  # a batch that is stored only in part must be found again
                yield Batch(cursor=self.first, reached=batch.reached)
            yield batch
            if setback:
                raise setback

    def _take(self, frame: bytes, batch: Batch) -> None:
        try:
            message = orjson.loads(frame)
            if message["$type"] == "error":
                raise Setback(f"Bluesky ended the stream: {self.quote(message.get('error'))}.", "network")
            event = message["payload"]
            if event.get("name") == "OutdatedCursor":
                batch.warning = "Bluesky could not replay the whole pause, so some posts and deletions were missed."
            place = {"time": event.get("witnessedAt") or event["time"], "seq": event["seq"]}
            if place["time"] == self.resumed.get("time") and place["seq"] <= self.resumed["seq"]:
                return  # the cursor is inclusive
            self.first, self.last = self.first or place | {"seq": place["seq"] - 1}, place
            self._take_event(event, batch)
        except ValueError, KeyError, TypeError, AttributeError:
            pass  # anyone can publish a malformed record, and it must not stop the stream

    def _take_event(self, event: dict[str, Any], batch: Batch) -> None:
        author = event["did"]
        if event["$type"].endswith("#account"):
            account = event.get("account", event)
            if not account["active"] and account.get("status") == "deleted":
                batch.deleted_authors.append(author)
        elif event.get("collection") == POSTS:
            key = f"at://{author}/{POSTS}/{event['rkey']}"
            if event["operation"] == "delete":
                batch.deleted.append(key)
                return
            record = event["record"]
            batch.read += 1
            language = best_tag(record.get("langs") or (), self.source.language)
            metadata = {"reply": True} if "reply" in record else {}
            posted_at = parse_time(record.get("createdAt"))
            batch.posts.append(PostRecord(key, record["text"].strip(), language, author, posted_at, metadata))
