"""JSON and JSON Lines, with the shapes that Twitter, twarc and Reddit give them."""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import orjson

from collection.files.opening import open_text, read_lines
from collection.files.rows import Cells, Rejected, Row, has_name
from collection.records import PostRecord
from collection.twitter import post_from_v1, post_from_v2, posts_in_reply
from tiebreak.errors import Refusal

HEAD = 4_000_000  # characters; a document that fits is read whole
V2_FIELDS = {"edit_history_tweet_ids", "edit_history_post_ids", "referenced_tweets", "referenced_posts"}
V2_FIELDS |= {"note_tweet", "note_post", "__twarc"}
REPLY_FIELDS = {"data", "includes", "meta", "errors", "matching_rules", "__twarc"}
REDDIT_FIELDS = ("author", "created_utc", "subreddit", "link_id", "parent_id", "score")
_PLATFORM_SIGNS = V2_FIELDS | {"data", "meta", "id_str", "statuses", "subreddit", "tweet", "retweeted_status"}


def is_json_lines(head: str) -> bool:
    """Whether one of the first lines is an object by itself, and more lines follow."""
    lines = [line for line in head.replace("\r", "\n").split("\n", 20) if line.strip()]
    if not head.lstrip().startswith("[") and len(lines) > 1:
        for line in lines[:3]:
            with suppress(ValueError, RecursionError):
                if line.startswith("{") and json.loads(line):
                    return True
    return False


def json_lines(path: Path, encoding: str) -> Iterator[Row | Rejected]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        try:
            value = orjson.loads(line)
            if type(value) is dict and type(value.get("id")) is float:
                value = json.loads(line)  # orjson rounds whole numbers past 64 bits
        except ValueError:
            try:
                value = json.loads(line.lstrip("\ufeff"))  # takes NaN, as pandas writes it
            except (ValueError, RecursionError):
                if line.strip():
                    yield Rejected(number, "It is not valid JSON.")
                continue
        yield from _rows(number, value)


def json_document(path: Path, encoding: str, head: str, names: Collection[str]) -> Iterator[Row | Rejected]:
    values = _whole(head, names) if len(head) < HEAD else _streamed(path, encoding, head)
    for number, value in enumerate(values, 1):
        yield from _rows(number, value)


def _whole(text: str, names: Collection[str]) -> Iterable[Any]:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise Refusal(f"The file is not valid JSON: {error.msg} at line {error.lineno}.") from None
    except (ValueError, RecursionError):
        raise Refusal("The file's JSON is nested too deeply, or holds an overlong number.") from None
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if document.keys() <= REPLY_FIELDS and document.keys() != {"data"}:
        return [document]
    if has_name(document, names):
        return _by_column(document) or [document]
    lists = [value for value in document.values() if isinstance(value, list)]
    return lists[0] if len(lists) == 1 else _keyed(document.items())


def _by_column(document: dict[str, Any]) -> list[Cells]:
    """pandas writes an object of columns by default."""
    columns = list(document.values())
    if all(isinstance(column, dict) for column in columns):
        return [{name: column.get(row) for name, column in document.items()} for row in columns[0]]
    if all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]
    return []


def _streamed(path: Path, encoding: str, head: str) -> Iterator[Any]:
    import ijson

    prefix = "item" if head.lstrip().startswith("[") else ""
    with suppress(ijson.JSONError):  # the head ends in mid-air
        for place, event, _ in () if prefix else ijson.parse(head[:100_000].encode(errors="replace")):
            if event == "start_array" and "." not in place:
                prefix = f"{place}.item"
                break
    with open_text(path, encoding) as file:
        utf8 = SimpleNamespace(read=lambda size: file.read(size).encode(errors="surrogateescape"))
        try:
            yield from ijson.items(utf8, prefix) if prefix else _keyed(ijson.kvitems(utf8, ""))
        except ijson.JSONError as error:
            raise Refusal(f"The file is not valid JSON: {str(error).splitlines()[0]}") from None


def _keyed(pairs: Iterable[tuple[str, Any]]) -> Iterator[Any]:
    for key, value in pairs:
        yield {"id": key} | (value if isinstance(value, dict) else {"text": value})


def _rows(number: int, value: Any) -> Iterator[Row | Rejected]:
    if isinstance(value, str):
        yield number, {"text": value}
    elif not isinstance(value, dict):
        yield Rejected(number, "It is not a JSON object.")
    elif _PLATFORM_SIGNS.isdisjoint(value):
        yield number, _flat(value)
    else:
        try:
            rows = _platform_rows(value)
        except (KeyError, TypeError, AttributeError):
            rows = [_flat(value)]  # it only looked like a platform's payload
        for cells in rows:
            yield (number, cells) if cells else Rejected(number, "The post was deleted or removed.")


def _flat(value: dict[str, Any], prefix: str = "") -> Cells:
    """Nested fields become columns such as `user.name`."""
    if not prefix and dict not in map(type, value.values()):
        return value
    cells: Cells = {}
    for key, inner in value.items():
        cells |= _flat(inner, f"{prefix}{key}.") if isinstance(inner, dict) else {prefix + key: inner}
    return cells


def _platform_rows(value: dict[str, Any]) -> list[Cells]:
    if "subreddit" in value and "created_utc" in value and ("body" in value or "title" in value):
        return [_reddit(value) | _labels(value) if _reddit(value) else {}]
    if isinstance(value.get("tweet"), dict):  # an account's own archive
        value = value["tweet"]
    if "statuses" in value:
        posts = [post_from_v1(status) for status in value["statuses"]]
    elif "id_str" in value or "retweeted_status" in value:
        return [_cells(post_from_v1(value)) | _labels(value)]
    elif value.keys() <= REPLY_FIELDS:
        posts = list(posts_in_reply(value))
    elif not V2_FIELDS.isdisjoint(value):
        return [_cells(post_from_v2(value, {})) | _labels(value)]
    else:
        return [_flat(value)]
    return [_cells(post) for post in posts]


def _labels(value: dict[str, Any]) -> Cells:
    """What a researcher has added to a platform's payload."""
    return {key: value[key] for key in ("label", "votes", "split") if key in value}


def _cells(post: PostRecord) -> Cells:
    own = {"id": post.id, "text": post.text, "language": post.language, "author": post.author}
    return own | {"posted_at": post.posted_at} | post.metadata


def _reddit(value: dict[str, Any]) -> Cells:
    gone = ("[deleted]", "[removed]")
    parts = [value.get(key) for key in (("body",) if "body" in value else ("title", "selftext"))]
    text = "\n\n".join(part for part in parts if part and part not in gone)
    if not text or (value.get("_meta") or {}).get("was_deleted_later"):
        return {}
    kept = {key: value[key] for key in REDDIT_FIELDS if value.get(key) not in (None, *gone)}
    return {"id": value["id"], "text": text} | kept
