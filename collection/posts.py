"""Adding posts to the pool, from files and live sources alike."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from enum import StrEnum
from typing import Any, NamedTuple

import orjson
from django.db import connection, transaction
from django.db.models import F

from collection.duplicates import merged_groups
from collection.models import Origin, Post
from collection.records import PostRecord, storable
from collection.takedown import Writing, barred
from collection.text.normalise import text_hash
from tiebreak.database import among, insert_rows
from tiebreak.projects.models import Project

DEEPEST_METADATA = 50


class Fate(StrEnum):
    ADDED = "added"
    KNOWN = "known"
    CONFLICT = "conflict"  # a known id with another text
    TAKEN_DOWN = "taken down"


class PostRow(NamedTuple):
    key: str
    text: str
    group: int
    language: str
    author: str
    posted_at: Any
    metadata: str | None
    split: str
    split_declared: bool


def post_rows(project: Project, records: Iterable[PostRecord]) -> list[PostRow]:
    """The slow half of storing, which needs no lock. Call it before the transaction."""
    adapt_time = connection.ops.adapt_datetimefield_value
    return [
        PostRow(
            storable(record.id),
            text := storable(record.text).strip(),
            text_hash(text),
            storable(record.language)[:12],
            project.keyed_hash(record.author) if record.author else "",
            adapt_time(record.posted_at) if record.posted_at else None,
            _as_json(record.metadata) if record.metadata else None,
            record.split,
            bool(record.split),
        )
        for record in records
    ]


def _as_json(metadata: dict[str, Any]) -> str:
    with suppress(TypeError):
        text = orjson.dumps(metadata, default=_plain).decode()
        if "\\u0000" not in text:
            return text
    return orjson.dumps(_mended(metadata), default=_plain).decode()


def _mended(value: Any, depth: int = 0) -> Any:
    """Without what JSON columns cannot hold: broken characters, numbers past 64 bits, and endless nesting."""
    if depth > DEEPEST_METADATA:
        return None
    if isinstance(value, dict):
        return {storable(str(key)): _mended(inner, depth + 1) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_mended(inner, depth + 1) for inner in value]
    if isinstance(value, str) or (isinstance(value, int) and abs(value) >= 2**63):
        return storable(str(value))
    return value


def _plain(value: Any) -> Any:
    return float(value) if isinstance(value, Decimal) else str(value)


@transaction.atomic(savepoint=False)
def store_posts(origin: Origin, rows: Sequence[PostRow]) -> list[Fate]:
    """Store one batch, and say what became of each row."""
    Project.objects.select_for_update(no_key=True).get(pk=origin.project_id)  # two writers may bring one id
    stored = Post.objects.filter(project=origin.project_id, key__in=among(row.key for row in rows))
    texts = {key: None if gone else text for key, text, gone in stored.values_list("key", "text", "taken_down_at")}
    unknown = ((row.key, Writing(row.group, row.author)) for row in rows if row.key not in texts)
    texts |= dict.fromkeys(barred(origin.project_id, unknown))
    fates, new = [], []
    for row in rows:
        if row.key not in texts:
            texts[row.key] = row.text
            new.append(row)
            fates.append(Fate.ADDED)
        elif texts[row.key] is None:
            fates.append(Fate.TAKEN_DOWN)
        else:
            fates.append(Fate.KNOWN if texts[row.key] == row.text else Fate.CONFLICT)
    if merged := merged_groups(origin.project_id, [row.group for row in new]):
        new = [row._replace(group=merged.get(row.group, row.group)) for row in new]
    insert_rows(Post, PostRow._fields, new, project_id=origin.project_id, origin_id=origin.pk)
    Origin.objects.filter(pk=origin.pk).update(size=F("size") + len(new))
    return fates
