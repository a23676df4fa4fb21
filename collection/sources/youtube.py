"""The comments and replies under a list of YouTube videos."""

import time
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import requests

from collection.models import Source
from collection.records import PostRecord, parse_time
from collection.sources import config
from collection.sources.client import Batch, Batches, Client, Setback
from collection.sources.network import json_object, new_session
from tiebreak.errors import Refusal

WHOLE_PASS_S = 24 * 3600  # a new reply does not move its thread up, so only reading every thread finds it
OVERLAP_S = 3600  # comments can appear some time after they were written


class Unavailable(Refusal):
    """Only this video or thread cannot be read."""


class StalePage(Refusal):
    pass


class YouTube(Client):
    poll_s = 15 * 60
    recheck_size = 50

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.session = new_session("YouTube", self._judge)

    def batches(self) -> Batches:
        """The cursor holds the video and page in hand, and when each video was last read, and read whole."""
        videos = list(self.source.targets.order_by("pk").values_list("key", flat=True))
        current = self.source.cursor.get("now", {}).get("video")
        for video in videos[videos.index(current) if current in videos else 0 :]:
            try:
                try:
                    yield from self._threads(video)
                except StalePage:
                    yield Batch(cursor=self.source.cursor | {"now": {"video": video}})
                    yield from self._threads(video)
            except Unavailable as reason:
                yield Batch(warning=f"The video {video} was skipped: {reason}")
        yield Batch(cursor=self.source.cursor | {"now": {}})

    def _threads(self, video: str) -> Batches:
        saved, done = self.source.cursor.get("now", {}), self.source.cursor.get("done", {})
        now: dict[str, Any] = {"video": video, "began": time.time()} | (saved if saved.get("video") == video else {})
        read_at, whole_at = done.get(video, (0, 0))
        whole = now["began"] - whole_at > WHOLE_PASS_S
        while True:
            page = self._get("commentThreads", now.get("page"), part="snippet,replies", videoId=video, order="time")
            posts, last = [], None
            for thread in page.get("items", []):
                posts.append(last := _record(thread["snippet"]["topLevelComment"], video))
                replies = thread.get("replies", {}).get("comments", [])
                if thread["snippet"].get("totalReplyCount", 0) > len(replies):
                    yield from self._replies(last.id, video)
                else:
                    posts += [_record(reply, video) for reply in replies]
            # Judge by a page's last thread: an old, pinned one may come first.
            known = not whole and last and last.posted_at and last.posted_at.timestamp() < read_at - OVERLAP_S
            if known or not page.get("nextPageToken"):
                done = done | {video: [now["began"], now["began"] if whole else whole_at]}
                yield Batch(posts, {"now": {"video": video}, "done": done}, len(posts))
                return
            now = now | {"page": page["nextPageToken"]}
            yield Batch(posts, {"now": now, "done": done}, len(posts))

    def _replies(self, thread: str, video: str) -> Batches:
        token = None
        while True:
            try:
                page = self._get("comments", token, part="snippet", parentId=thread)
            except Unavailable:
                return  # deleted a moment ago
            posts = [_record(reply, video) for reply in page.get("items", [])]
            yield Batch(posts, read=len(posts))
            if not (token := page.get("nextPageToken")):
                return

    def recheck(self, posts: Sequence[tuple[str, Any]]) -> Batch:
        keys = [key for key, _ in posts]
        page = self._get("comments", None, part="id", id=",".join(keys), maxResults=None)
        found = {comment["id"] for comment in page["items"]}
        return Batch(deleted=[key for key in keys if key not in found])

    def _get(self, resource: str, page: str | None, **query: Any) -> dict[str, Any]:
        query = {"key": self.key, "pageToken": page, "maxResults": 100, "textFormat": "plainText"} | query
        return json_object(self.session.get(f"{config.text('YOUTUBE_URL')}/youtube/v3/{resource}", params=query))

    def _judge(self, response: requests.Response) -> None:
        body, status = json_object(response), response.status_code
        if response.ok and "items" in body:
            return
        error = body["error"] if isinstance(body.get("error"), dict) else {}
        reasons, said = {each.get("reason") for each in error.get("errors", [])}, self.quote(error.get("message", ""))
        if reasons & {"quotaExceeded", "dailyLimitExceeded"}:
            message = "The key's YouTube quota is spent until midnight Pacific time. Wait, or enter another key."
            raise Setback(message, "limit", _next_quota())
        if status == 429 or reasons & {"rateLimitExceeded", "userRateLimitExceeded"}:
            raise Setback("YouTube asks for fewer requests.", "limit")
        if status >= 500 or response.ok:
            raise Setback(f"YouTube has a fault (HTTP {status}). {said}".strip())
        if "commentsDisabled" in reasons:
            raise Unavailable("its comments are switched off.")
        if reasons & {"videoNotFound", "commentNotFound", "commentThreadNotFound"}:
            raise Unavailable("YouTube does not know it.")
        if "forbidden" in reasons and "videoId" in response.url and "PERMISSION_DENIED" not in error.values():
            raise Unavailable("it is not public.")
        if reasons & {"invalidPageToken", "processingFailure"}:
            if "pageToken" in response.url:
                raise StalePage(f"YouTube cannot turn the page: {said} Resume the source to try again.")
            raise Setback(f"YouTube could not process a request. {said}")
        raise Refusal(f"YouTube refused (HTTP {status}): {said} Enter a key that may use the YouTube Data API v3.")


def _next_quota() -> float:
    tomorrow = datetime.now(ZoneInfo("America/Los_Angeles")) + timedelta(days=1)
    return tomorrow.replace(hour=0, minute=1, second=0).timestamp()


def _record(comment: dict[str, Any], video: str) -> PostRecord:
    snippet = comment["snippet"]
    author = snippet.get("authorChannelId", {}).get("value", "")
    metadata = {"video": video} | ({"parent": snippet["parentId"]} if "parentId" in snippet else {})
    text = snippet.get("textDisplay", "")
    return PostRecord(comment["id"], text, "", author, parse_time(snippet.get("publishedAt")), metadata)
