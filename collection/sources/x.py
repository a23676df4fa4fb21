"""X through tweepy: what its endpoints share, and look-up by id."""

import time
from collections.abc import Sequence
from typing import Any

import requests
import tweepy

from collection.models import Source
from collection.sources import config
from collection.sources.client import Batch, Batches, CapReached, Client, Setback
from collection.sources.network import json_object, new_session
from collection.twitter import posts_in_reply
from tiebreak.errors import Refusal

TWEEPY_HOST = "https://api.twitter.com"
MOST_PER_POST = 3  # an expansion can bring the post that it answers and the one that it quotes, and each may be billed
GONE = ("resource-not-found", "not-authorized-for-resource")  # deleted; protected or suspended
ACCESS = {
    Source.Kind.X_SAMPLE: "The sampled stream needs an Enterprise account; the filtered stream does not.",
    Source.Kind.X_STREAM: "The filtered stream needs pay-per-use or Enterprise access.",
    Source.Kind.X_ARCHIVE: "Full-archive search needs pay-per-use or Enterprise access.",
}

Payload = dict[str, Any]


class XClient(Client):
    recheck_size = 100

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        if not self.key:
            raise Refusal("X needs a bearer token. Enter one, or have an admin set TIEBREAK_X_TOKEN.")
        self.api = tweepy.Client(self.key, return_type=dict)
        self.api.session = self.session()
        self.rest = 0.0

    def session(self) -> requests.Session:
        return new_session("X", self._judge, (TWEEPY_HOST, config.text("X_URL")))

    def fields(self, expand: bool, name: str = "") -> dict[str, str]:
        """X is renaming `tweet` to `post`, in some endpoints first."""
        name = name or config.text("X_NAMES")
        fields = {f"{name}.fields": f"author_id,created_at,lang,note_{name},referenced_{name}s"}
        return fields | ({"expansions": f"referenced_{name}s.id"} if expand else {})

    def get(self, route: str, **query: Any) -> Payload:
        """Tweepy's named methods know only the old field names."""
        return json_object(self.api.request("GET", route, params=query))

    def batch_of(self, payload: Payload, cursor: dict[str, Any] | None = None) -> Batch:
        """An edited post has a new id, so its earlier versions count as deleted."""
        posts, includes = delivered(payload), payload.get("includes", {})
        read = len(posts) + len(includes.get("tweets") or includes.get("posts") or ())
        outdated = [key for post in posts for key in _versions(post)[:-1]]
        records = [record for record in posts_in_reply(payload) if record.id not in outdated]
        return Batch(records, cursor, read, outdated, rest=self.rest)

    def look_up(self, ids: Sequence[str], expand: bool = False) -> tuple[Payload, list[str]]:
        """The posts, and the ids that X says are gone. An error of any other kind proves nothing."""
        payload = self.get("/2/tweets", ids=",".join(ids), **self.fields(expand))
        errors = [error for error in payload.get("errors", ()) if error.get("type", "").endswith(GONE)]
        gone = {error.get("resource_id") or error.get("value") for error in errors}
        missing = set(ids) - {post["id"] for post in delivered(payload)}
        if missing - gone and len(errors) < len(payload.get("errors", ())):
            raise Setback(f"X could not look up some posts: {self.complaint(payload)}")
        return payload, [key for key in ids if key in missing and key in gone]

    def recheck(self, posts: Sequence[tuple[str, Any]]) -> Batch:
        if not (ids := [key for key, _ in posts if key.isascii() and key.isdecimal() and len(key) < 20]):
            return Batch()
        payload, gone = self.look_up(ids)
        batch = self.batch_of(payload)
        return Batch(read=batch.read, deleted=gone + batch.deleted, rest=self.rest)

    def complaint(self, body: Payload) -> str:
        error = next(iter(body.get("errors") or ()), body)
        details = " ".join(error.get("details") or ())
        return self.quote(details or error.get("message") or error.get("detail") or error.get("title") or "no reason.")

    def _judge(self, response: requests.Response) -> None:
        status, reset = response.status_code, response.headers.get("x-rate-limit-reset", "")
        until = int(reset) + 1 if reset.isdecimal() and int(reset) > time.time() else None
        spent = response.headers.get("x-rate-limit-remaining") == "0"
        self.rest = until - time.time() if until and spent else 0
        if response.ok:
            return
        body = json_object(response)
        if status == 401:
            raise Refusal("X refused the bearer token. Copy a new one from X's console into the source's settings.")
        if status == 402:
            raise Refusal("The X account has no credit left. Buy more in X's developer console, then resume.")
        if status == 403:
            access = ACCESS.get(Source.Kind(self.source.kind), "Check the app's access in X's developer console.")
            raise Refusal(f"X does not let this token in: {self.complaint(body)} {access}")
        if status == 429 and str(body.get("type")).endswith("usage-capped"):
            raise Refusal("The X account has reached its monthly cap on posts. Resume when its next month begins.")
        if status == 429 and "TooManyConnections" in response.text:
            raise Setback("Another program holds this token's one stream connection. Stop that one.", "limit")
        if status == 429:
            raise Setback("X asks for fewer requests.", "limit", until if spent else None)
        if status == 409:
            raise Setback("The stream's rules were removed from X, and will be added again.")
        if status >= 500 or status == 408:
            raise Setback(f"X has a fault (HTTP {status}).")
        raise Refusal(f"X refused the request (HTTP {status}): {self.complaint(body)} Check the source's settings.")


class XLookup(XClient):
    """Restores a dataset that was shared as ids."""

    def batches(self) -> Batches:
        waiting = self.source.targets.order_by("pk").values_list("pk", "key")
        while targets := list(waiting.filter(pk__gt=self.source.cursor.get("after", 0))[: self._size()]):
            if self.room < 1:
                raise CapReached
            payload, gone = self.look_up([key for _, key in targets])
            # Expanding every post would also pay for those that they answer or quote.
            if retweets := [post["id"] for post in delivered(payload) if _is_retweet(post)]:
                if self.room < len(targets) + len(retweets):
                    yield Batch(read=len(delivered(payload)))
                    raise CapReached
                payload["includes"] = self.look_up(retweets, expand=True)[0].get("includes", {})
            batch = self.batch_of(payload, {"after": targets[-1][0]})
            batch.deleted += gone
            yield batch

    def _size(self) -> int:
        return max(1, min(100, self.room // 2))

    def trial(self) -> str:
        self.api.get_recent_tweets_count("the lang:en")
        return f"X accepts the token. There are {self.source.targets.count():,} ids to look up."


def delivered(payload: Payload) -> list[Payload]:
    data = payload.get("data") or []
    return [data] if isinstance(data, dict) else data


def _versions(post: Payload) -> list[str]:
    return list(post.get("edit_history_tweet_ids") or post.get("edit_history_post_ids") or ())


def _is_retweet(post: Payload) -> bool:
    references = post.get("referenced_tweets") or post.get("referenced_posts") or ()
    return any(reference["type"] == "retweeted" for reference in references)
