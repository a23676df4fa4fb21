"""A scratch database that holds the checked entries, so that memory stays flat and rows with one id find each other."""

import pickle
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from operator import attrgetter

from annotation.importing.entries import Entry
from annotation.importing.judgements import Ballot
from collection.records import PostRecord

_post_values = attrgetter("id", "text", "language", "author", "posted_at", "metadata", "split")


class Stage:
    def __init__(self) -> None:
        self._db = sqlite3.connect("")  # SQLite deletes this file by itself, even after a kill
        self._db.executescript(
            """PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000;
            CREATE TABLE entry (key TEXT UNIQUE, data BLOB);
            CREATE TABLE rejected (file TEXT, line INTEGER, reason TEXT);"""
        )

    def close(self) -> None:
        self._db.close()

    def __len__(self) -> int:
        return int(self._db.execute("SELECT COUNT(*) FROM entry").fetchone()[0])

    def find(self, keys: list[str]) -> dict[str, Entry]:
        rows = self._db.execute(f"SELECT key, data FROM entry WHERE key IN ({','.join('?' * len(keys))})", keys)
        return {key: _load(data) for key, data in rows}

    def save(self, entries: Iterable[tuple[str, Entry]]) -> None:
        rows = [(key, _dump(entry)) for key, entry in entries]
        self._db.executemany("INSERT INTO entry VALUES (?, ?) ON CONFLICT DO UPDATE SET data = excluded.data", rows)

    def remove(self, keys: Iterable[str]) -> None:
        self._db.executemany("DELETE FROM entry WHERE key = ?", [(key,) for key in keys])

    def batches(self, size: Callable[[], int]) -> Iterator[list[Entry]]:
        """In the order of the file. `size` is in plain posts; one with labels or a long text counts as several."""
        last = 0
        while True:
            batch, work = [], size()
            with closing(
                self._db.execute("SELECT rowid, data FROM entry WHERE rowid > ? ORDER BY rowid", (last,))
            ) as rows:
                for last, data in rows:  # noqa: B007
                    batch.append(entry := _load(data))
                    work -= 1 + bool(entry.label or entry.votes) + len(entry.votes) // 2 + len(data) // 1000
                    if work <= 0:
                        break
            if not batch:
                return
            yield batch

    def reject(self, file: str, line: int, reason: str) -> None:
        self._db.execute("INSERT INTO rejected VALUES (?, ?, ?)", (file, line, reason))

    def rejections(self) -> Iterator[tuple[str, int, str]]:
        return self._db.execute("SELECT * FROM rejected ORDER BY file, line")


def _dump(entry: Entry) -> bytes:
    """Plain tuples pickle several times faster than classes."""
    votes = [tuple(vote) for vote in entry.votes]
    return pickle.dumps(
        (entry.file, entry.line, _post_values(entry.post), entry.label, votes, entry.copies, entry.known)
    )


def _load(data: bytes) -> Entry:
    file, line, post, label, votes, copies, known = pickle.loads(data)
    return Entry(file, line, PostRecord(*post), label, [Ballot(*vote) for vote in votes], copies, known)
