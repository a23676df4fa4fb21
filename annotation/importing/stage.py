"""Where checked entries wait, so that rows with one id find each other.

Past a limit they all move from memory to a scratch database, so that memory stops growing with the file.
"""

import pickle
import sqlite3
from collections.abc import Callable, Iterator
from operator import attrgetter

from annotation.importing.entries import Entry
from annotation.importing.judgements import Ballot
from collection.records import PostRecord

MOST_IN_MEMORY = 100_000_000  # bytes, roughly

_post_values = attrgetter("id", "text", "language", "author", "posted_at", "metadata", "split")


class Stage:
    def __init__(self) -> None:
        self._held: dict[str, Entry] = {}
        self._room = MOST_IN_MEMORY
        self._db = sqlite3.connect("")  # SQLite deletes this file by itself, even after a kill
        self._db.executescript(
            """PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000;
            CREATE TABLE entry (key TEXT UNIQUE, data BLOB);
            CREATE TABLE rejected (file TEXT, line INTEGER, reason TEXT);"""
        )

    def close(self) -> None:
        self._db.close()

    def __len__(self) -> int:
        return len(self._held) or int(self._db.execute("SELECT COUNT(*) FROM entry").fetchone()[0])

    def find(self, keys: list[str]) -> dict[str, Entry]:
        if self._held:
            return {key: self._held[key] for key in self._held.keys() & keys}
        rows = self._db.execute(f"SELECT key, data FROM entry WHERE key IN ({','.join('?' * len(keys))})", keys)
        return {key: _load(data) for key, data in rows}

    def save(self, entries: dict[str, Entry]) -> None:
        self._held |= entries
        if self._room > 0:
            self._room -= sum([500 + 100 * len(entry.votes) + 2 * _length(entry.post) for entry in entries.values()])
        if self._room <= 0:
            rows = ((key, _dump(entry)) for key, entry in self._held.items())
            self._db.executemany("INSERT INTO entry VALUES (?, ?) ON CONFLICT DO UPDATE SET data = excluded.data", rows)
            self._held = {}

    def remove(self, keys: list[str]) -> None:
        for key in keys:
            self._held.pop(key, None)
        self._db.executemany("DELETE FROM entry WHERE key = ?", zip(keys))

    def batches(self, size: Callable[[], int]) -> Iterator[list[Entry]]:
        """In the order of the file. `size` is in plain posts; one with labels or a long text counts as several.

        Meanwhile only the entries that it has given may be saved or removed.
        """
        stored = (_load(data) for (data,) in self._db.execute("SELECT data FROM entry ORDER BY rowid"))
        batch, work = [], size()
        for entry in list(self._held.values()) or stored:
            batch.append(entry)
            work -= 1 + bool(entry.label or entry.votes) + len(entry.votes) // 2 + _length(entry.post) // 1000
            if work <= 0:
                yield batch
                batch, work = [], size()
        if batch:
            yield batch

    def reject(self, file: str, line: int, reason: str) -> None:
        self._db.execute("INSERT INTO rejected VALUES (?, ?, ?)", (file, line, reason))

    def rejections(self) -> Iterator[tuple[str, int, str]]:
        return self._db.execute("SELECT * FROM rejected ORDER BY file, line")


def _length(post: PostRecord) -> int:
    return len(post.text) + (len(pickle.dumps(post.metadata)) if post.metadata else 0)


def _dump(entry: Entry) -> bytes:
    """Plain tuples pickle several times faster than classes."""
    votes = [tuple(vote) for vote in entry.votes]
    return pickle.dumps(
        (entry.file, entry.line, _post_values(entry.post), entry.label, votes, entry.copies, entry.known)
    )


def _load(data: bytes) -> Entry:
    file, line, post, label, votes, copies, known = pickle.loads(data)
    return Entry(file, line, PostRecord(*post), label, [Ballot(*vote) for vote in votes], copies, known)
