"""A Mastodon server's public or hashtag timelines."""

import time
import warnings
from collections.abc import Callable, Sequence
from html.parser import HTMLParser
from typing import Any
from urllib.parse import parse_qs, urlsplit

import requests
from mastodon import Mastodon as Library
from mastodon import MastodonError

from collection.models import Source
from collection.records import PostRecord, parse_time
from collection.sources.client import Batch, Batches, Client, Setback
from collection.sources.network import json_object, new_session
from collection.text.languages import best_tag
from tiebreak.errors import Refusal

PAGE = 40
NEEDS_TOKEN = "Enter an access token from an account on it (Preferences, Development, with the scope read:statuses)."

warnings.filterwarnings("ignore", module=r"mastodon\.")  # it warns of closed timelines, which we refuse


class Mastodon(Client):
    recheck_size = 20

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.host = urlsplit(self.options["server"]).netloc
        session = new_session(self.host, self._judge, typed_by_user=True)
        self.api = Library(
            api_base_url=self.options["server"], session=session, ratelimit_method="throw", user_agent="Tiebreak"
        )
        self.api.access_token = self.key or None  # the constructor would take a token for a file's name, and read it

    def batches(self) -> Batches:
        self._check_access()
        for timeline in [f"tag/{tag}" for tag in self.options["hashtags"]] or ["public"]:
            yield from self._read(timeline)

    def _read(self, timeline: str) -> Batches:
        """First the newest page, then back through `history` posts, and from then on forward."""
        place = self.source.cursor.get(timeline, {})
        while True:
            going_back = bool(place.get("older")) and place["history"] < self.options["history"]
            bound = {"max_id": place["older"]} if going_back else {"min_id": place.get("newer")}
            page = self._call(self.api.timeline, timeline, limit=PAGE, local=self.options["local"], **bound)
            if going_back:
                place = place | {"older": self._link("next", "max_id"), "history": place["history"] + len(page)}
            else:
                newer = self._link("prev", "min_id") or (page and str(page[0]["id"]))
                if not newer or newer == place.get("newer"):
                    return
                place = {"older": self._link("next", "max_id"), "history": len(page)} | place | {"newer": newer}
            posts = [post for status in page if (post := _record(status.get("reblog") or status))]
            yield Batch(posts, self.source.cursor | {timeline: place}, len(page), rest=self._rest())

    def recheck(self, posts: Sequence[tuple[str, Any]]) -> Batch:
        keys = {metadata["status"]: key for key, metadata in posts}
        found = {str(status["id"]) for status in self._call(self.api.statuses, list(keys))}
        return Batch(deleted=[key for status, key in keys.items() if status not in found], rest=self._rest())

    def _check_access(self) -> None:
        """A closed timeline looks just like an empty one, so ask."""
        try:
            instance = self._call(self.api.instance_v2)
        except NotFound:
            return  # an older server, or other software
        access = (instance.get("configuration") or {}).get("timelines_access") or {}
        feeds = access.get("hashtag_feeds" if self.options["hashtags"] else "live_feeds") or {}
        levels = {feeds.get(scope) for scope in (["local"] if self.options["local"] else ["local", "remote"])}
        if levels == {"disabled"}:
            raise Refusal(f"{self.host} has switched this timeline off. Choose another server or timeline.")
        if levels <= {"authenticated", "disabled"} and not self.key:
            raise Refusal(f"{self.host} shows this timeline only to its members. {NEEDS_TOKEN}")

    def _call(self, method: Callable[..., Any], *args: Any, **options: Any) -> Any:
        try:
            return method(*args, **options)
        except MastodonError as error:
            if isinstance(error.__context__, Refusal | Setback):  # the library wraps whatever its session raises
                raise error.__context__ from None
            raise Setback(f"{self.host} did not answer as a Mastodon server does.") from None

    def _judge(self, response: requests.Response) -> None:
        self.reply, status = response, response.status_code
        if status == 429:
            raise Setback(f"{self.host} asks for fewer requests.", "limit", self._reset())
        if status >= 500:
            raise Setback(f"{self.host} has a fault (HTTP {status}).")
        if status in (401, 403, 422):
            raise Refusal(f"{self.host} refused {'the token' if self.key else 'a stranger'}. {NEEDS_TOKEN}")
        if status >= 400:
            raise (NotFound if status == 404 else Refusal)(
                f"{self.host} answered HTTP {status}. Check that it is a Mastodon server (4.3 or later, to recheck)."
            )
        if error := json_object(response).get("error"):
            raise Setback(f"{self.host} reports: {self.quote(error)}")

    def _link(self, relation: str, name: str) -> str | None:
        query = parse_qs(urlsplit(self.reply.links.get(relation, {}).get("url", "")).query)
        return query[name][0] if name in query else None

    def _reset(self) -> float | None:
        text = self.reply.headers.get("X-RateLimit-Reset", "")
        return int(text) if text.isdecimal() else when.timestamp() if (when := parse_time(text)) else None

    def _rest(self) -> float:
        spent = self.reply.headers.get("X-RateLimit-Remaining") == "0"
        return (self._reset() or 0) - time.time() if spent else 0


class NotFound(Refusal):
    pass


def _record(status: Any) -> PostRecord | None:
    account = status.get("account") or {}
    if account.get("noindex") or not status.get("uri"):  # its author has asked not to be indexed
        return None
    metadata = {"status": str(status["id"])}
    if warning := status.get("spoiler_text"):
        metadata["content_warning"] = str(warning)
    text, language = plain_text(status.get("content") or ""), best_tag([str(status.get("language") or "")])
    author = str(account.get("uri") or account.get("url") or "")
    return PostRecord(str(status["uri"]), text, language, author, parse_time(status.get("created_at")), metadata)


class _Text(HTMLParser):
    text = ""

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.text += {"p": "\n\n", "br": "\n", "li": "\n"}.get(tag, "")

    def handle_data(self, data: str) -> None:
        self.text += data


def plain_text(html: str) -> str:
    parser = _Text()
    parser.feed(html)
    parser.close()
    return parser.text.strip()
