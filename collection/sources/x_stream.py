"""X's filtered and sampled streams."""

import queue
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import orjson
import requests
import tweepy

from collection.models import Source
from collection.sources.client import BATCH_POSTS, BATCH_S, Batch, Batches, CapReached, Setback
from collection.sources.x import MOST_PER_POST, Payload, XClient
from collection.sources.x_queries import NO_RETWEETS, queries_of
from tiebreak.database import batches
from tiebreak.errors import Refusal
from tiebreak.jobs.models import Installation

RULES_AT_ONCE = 100


class Listener(tweepy.StreamingClient):
    """One connection. Tweepy would retry for ever, even a refused token, and sleep where nobody can wake it."""

    def __init__(self, key: str, session: requests.Session) -> None:
        super().__init__(key, daemon=True, chunk_size=16384)
        self.session, self.abandoned = session, False
        self.lines: queue.Queue[bytes | Exception] = queue.Queue(BATCH_POSTS * 4)
        session.hooks["response"].append(lambda response, **_: setattr(self, "response", response))

    def on_data(self, line: bytes | Exception) -> None:
        while not self.abandoned:
            with suppress(queue.Full):
                return self.lines.put(line, timeout=0.2)
        self.disconnect()
        return None

    def on_keep_alive(self) -> None:
        self.on_data(b"")

    on_connect = on_keep_alive

    def on_exception(self, error: Exception) -> None:
        self.disconnect()
        self.on_data(error)

    def on_connection_error(self) -> None:
        self.on_exception(Setback("The connection to X was cut.", "network"))

    def on_closed(self, response: object) -> None:
        self.on_connection_error()

    def hang_up(self) -> None:
        """At once, since X bills for whatever it sends until then. `disconnect` waits for the next line."""
        self.abandoned = True
        with suppress(AttributeError, OSError, ValueError, RuntimeError):  # not connected, or no longer
            self.response.raw.shutdown()


class XStream(XClient):
    """The rules of all programs that share a token feed one stream, so ours carry a tag."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.filtered = source.kind == Source.Kind.X_STREAM
        self.rules = queries_of(source) if self.filtered else []
        self.expand = not self.rules or any(NO_RETWEETS not in rule for rule in self.rules)
        self.ours = f"tiebreak-{Installation.objects.get_or_create(pk=1)[0].name[:12]}-"
        self.tag = f"{self.ours}{source.pk}"
        self.rule_api = tweepy.StreamingClient(self.key, return_type=dict)
        self.rule_api.session = self.session()

    def batches(self) -> Batches:
        most = MOST_PER_POST if self.expand else 1
        if self.room < most:
            raise CapReached
        self._set_rules(self.rules)
        with self._connected() as lines:
            while True:
                batch, due, failure = Batch(), time.monotonic() + BATCH_S, None
                try:
                    while batch.read < BATCH_POSTS and (left := due - time.monotonic()) > 0:
                        if self.room - batch.read < most:
                            raise CapReached
                        self._take(lines.get(timeout=left), batch)
                except queue.Empty:
                    pass
                except Exception as error:
                    failure = error
                yield batch
                if failure:
                    raise failure

    @contextmanager
    def _connected(self) -> Iterator[queue.Queue[bytes | Exception]]:
        listener = Listener(self.key, self.session())
        query = {name.replace(".", "_"): value for name, value in self.fields(self.expand, "tweet").items()}
        threading.Thread(
            target=listener.filter if self.filtered else listener.sample, kwargs=query, daemon=True
        ).start()
        try:
            yield listener.lines
        finally:
            listener.hang_up()

    def _take(self, line: bytes | Exception, batch: Batch) -> None:
        if isinstance(line, Exception):
            raise line
        try:
            payload = orjson.loads(line)
        except ValueError:
            return  # a keep-alive, or half a line before a cut
        if "data" not in payload:
            if "errors" in payload:
                raise Setback(f"X ended the stream: {self.complaint(payload)}", "network")
            return
        one = self.batch_of(payload)
        batch.read += one.read
        batch.deleted += one.deleted
        if not self.filtered or any(rule.get("tag") == self.tag for rule in payload.get("matching_rules", ())):
            batch.posts += one.posts

    def _set_rules(self, wanted: list[str]) -> None:
        """One of our sources streams at a time, so the rules of any other are left over from a kill."""
        if not self.filtered:
            return
        ours = [rule for rule in self._listed_rules() if rule.get("tag", "").startswith(self.ours)]
        right = {rule["value"]: rule["id"] for rule in ours if rule["tag"] == self.tag and rule["value"] in wanted}
        for ids in batches([rule["id"] for rule in ours if rule["id"] not in right.values()], RULES_AT_ONCE):
            self.rule_api.delete_rules(ids)
        self._add_rules([value for value in wanted if value not in right])

    def _listed_rules(self) -> list[Payload]:
        rules: list[Payload] = []
        token = None
        while True:
            page = self.get("/2/tweets/search/stream/rules", pagination_token=token)
            rules += page.get("data", [])
            if not (token := page.get("meta", {}).get("next_token")):
                return rules

    def _add_rules(self, values: list[str], **options: Any) -> None:
        for some in batches(values, RULES_AT_ONCE):
            reply = self.rule_api.add_rules([tweepy.StreamRule(value, self.tag) for value in some], **options)
            if reply.get("errors"):
                raise Refusal(f"X refused a stream rule: {self.complaint(reply)} Change the source's words or query.")

    def tidy(self) -> None:
        """Rules outlast the connection, and their matches would be billed to the token's next stream."""
        if self.filtered:
            ids = [rule["id"] for rule in self._listed_rules() if rule.get("tag") == self.tag]
            for some in batches(ids, RULES_AT_ONCE):
                self.rule_api.delete_rules(some)

    def trial(self) -> str:
        if not self.filtered:
            with self._connected() as lines:
                if isinstance(first := lines.get(), Exception):
                    raise first
            return "X lets this token read the sampled stream."
        listed = self._listed_rules()
        present = {rule["value"] for rule in listed if rule.get("tag", "").startswith(self.ours)}
        self._add_rules([value for value in self.rules if value not in present], dry_run=True)
        others = sum(not rule.get("tag", "").startswith(self.ours) for rule in listed)
        warning = f" The token has other rules ({others}): their matches are billed and count towards the cap."
        return f"X accepts the token and the rules ({len(self.rules)}).{warning if others else ''}"
