"""X (Twitter) payloads as posts: v2 replies and stream lines, twarc output, and v1.1 statuses."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from collection.records import PostRecord, parse_time
from collection.text.languages import OLD_CODES

Payload = Mapping[str, Any]


def posts_in_reply(reply: Payload) -> Iterator[PostRecord]:
    """The posts of a v2 search page, lookup or stream line. One that holds only errors has none."""
    includes, data = reply.get("includes") or {}, reply.get("data") or []
    included = {tweet["id"]: tweet for tweet in includes.get("tweets") or includes.get("posts") or ()}
    for tweet in data if isinstance(data, list) else [data]:
        yield post_from_v2(tweet, included)


def post_from_v2(tweet: Payload, included: Mapping[str, Payload]) -> PostRecord:
    """`included` holds the posts that it may refer to, by id. Flattened twarc output has them inline instead."""
    references = {link["type"]: link for link in tweet.get("referenced_tweets") or tweet.get("referenced_posts") or ()}
    text = _v2_text(tweet)
    if link := references.get("retweeted"):
        text = _whole_retweet(text, _v2_text(included.get(link["id"], link)))
    author = tweet.get("author_id") or (tweet.get("author") or {}).get("id") or ""
    metadata = {kind: link["id"] for kind, link in references.items()}
    return PostRecord(str(tweet["id"]), _unescape(text), _language(tweet), str(author), _time(tweet), metadata)


def post_from_v1(status: Payload) -> PostRecord:
    text, retweeted = _v1_text(status), status.get("retweeted_status") or {}
    if retweeted:
        text = _whole_retweet(text, _v1_text(retweeted))
    links = {
        "retweeted": retweeted.get("id_str"),
        "replied_to": status.get("in_reply_to_status_id_str"),
        "quoted": status.get("quoted_status_id_str"),
    }
    user = status.get("user") or {}
    author = str(user.get("id_str") or user.get("id") or user.get("screen_name") or "")
    metadata = {kind: key for kind, key in links.items() if key}
    key = str(status.get("id_str") or status["id"])
    return PostRecord(key, _unescape(text), _language(status), author, _time(status), metadata)


def _v2_text(tweet: Payload) -> str:
    return str((tweet.get("note_tweet") or tweet.get("note_post") or {}).get("text") or tweet.get("text") or "")


def _v1_text(status: Payload) -> str:
    extended = status.get("extended_tweet") or {}
    return str(extended.get("full_text") or status.get("full_text") or status.get("text") or "")


def _whole_retweet(cut: str, original: str) -> str:
    """X cuts a retweet's text short, after `RT @name: `."""
    if not original:
        return cut
    return f"{cut.partition(': ')[0]}: {original}" if cut.startswith("RT @") else original


def _unescape(text: str) -> str:
    """X escapes only these three. `html.unescape` would also rewrite what the author typed."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _language(tweet: Payload) -> str:
    code = tweet.get("lang") or ""
    undetermined = code in ("und", "zxx", "art", "qam", "qct", "qht", "qme", "qst")  # only tags, links or emoji
    return "" if undetermined else OLD_CODES.get(code, code)


def _time(tweet: Payload) -> datetime | None:
    return parse_time(tweet.get("created_at"))
