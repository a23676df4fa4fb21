"""Recognising the JSON that Twitter, twarc and Reddit dumps hold. Of its many fields, the useful few are kept."""

from collections.abc import Collection
from typing import Any

from collection.files.rows import Cells, plain_name
from collection.records import PostRecord
from collection.twitter import post_from_v1, post_from_v2, posts_in_reply

V2_FIELDS = {"edit_history_tweet_ids", "edit_history_post_ids", "referenced_tweets", "referenced_posts"}
V2_FIELDS |= {"note_tweet", "note_post", "__twarc"}
REPLY_FIELDS = {"data", "includes", "meta", "errors", "matching_rules", "__twarc"}
REDDIT_FIELDS = ("author", "created_utc", "subreddit", "link_id", "parent_id", "score")
SIGNS = V2_FIELDS | {"data", "errors", "id_str", "statuses", "subreddit", "tweet", "retweeted_status"}
# How columns begin once twarc or X itself has flattened posts into a table.
X_COLUMNS = ("__twarc", "referenced_tweets", "edit_history_tweet_ids", "in_reply_to_status_id", "retweeted_status_id")
OWN = ("id", "text", "author")
GONE = ("[deleted]", "[removed]")


class XPost(dict[str, Any]):
    """Cells that came from X, whose posts can be checked there again."""


def is_reply(value: dict[str, Any]) -> bool:
    """Many files wrap their rows in `data`. In X's replies, they have no label and their ids are digits."""
    data = value.get("data") or []
    return value.keys() <= REPLY_FIELDS and all(
        isinstance(post, dict) and str(post.get("id")).isdecimal() and "text" in post and "label" not in post
        for post in (data if isinstance(data, list) else [data])
    )


def platform_rows(value: dict[str, Any], names: Collection[str]) -> list[Cells | str] | None:
    """Rows, or the reasons why there are none. None if this is no payload. `names` are further fields to keep."""

    def row(post: PostRecord, payload: dict[str, Any]) -> Cells:
        own = {"id": post.id, "text": post.text, "language": post.language, "author": post.author}
        return XPost(own | {"posted_at": post.posted_at} | post.metadata | _added(payload, names))

    if "subreddit" in value and "created_utc" in value and ("body" in value or "title" in value):
        return [_reddit(value, names)]
    if isinstance(value.get("tweet"), dict) and "id_str" in value["tweet"]:  # an account's own archive
        value = value["tweet"] | value
    if "statuses" in value:
        return [row(post_from_v1(status), status) for status in value["statuses"]]
    if ("id_str" in value or "retweeted_status" in value) and ("text" in value or "full_text" in value):
        return [row(post_from_v1(value), value)]
    if is_reply(value):
        data = value.get("data") or []
        payloads = data if isinstance(data, list) else [data]
        return list(map(row, posts_in_reply(value), payloads, strict=False)) or ["The reply holds no post."]
    return None if V2_FIELDS.isdisjoint(value) else [row(post_from_v2(value, {}), value)]


def _added(payload: dict[str, Any], names: Collection[str]) -> Cells:
    """What a researcher has added to a payload, or asks for."""
    return {
        key: value
        for key, value in payload.items()
        if key in ("label", "votes", "split", "annotator") or (names and plain_name(key) in names and key not in OWN)
    }


def _reddit(value: dict[str, Any], names: Collection[str]) -> Cells | str:
    parts = [value.get(key) for key in (("body",) if "body" in value else ("title", "selftext"))]
    text = "\n\n".join(part for part in parts if part and part not in GONE)
    if not text or (value.get("_meta") or {}).get("was_deleted_later"):
        return "The post was deleted or removed."
    kept = {key: value[key] for key in REDDIT_FIELDS if value.get(key) not in (None, *GONE)}
    return {"id": value["id"], "text": text} | kept | _added(value, names)
