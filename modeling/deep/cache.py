"""Sentence embeddings on disk: a SQLite file for each encoder, keyed by a hash of the text. Safe to delete."""

import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path

from xxhash import xxh3_128_digest, xxh3_128_hexdigest

from modeling.deep.encoders import tidy


def key_of(text: str) -> bytes:
    return xxh3_128_digest(tidy(text).encode())


class EmbeddingCache:
    """Without a folder it lasts only until it is closed."""

    def __init__(self, folder: Path | None, encoder: str) -> None:
        place: Path | str = ":memory:"
        if folder:
            (folder / "embeddings").mkdir(parents=True, exist_ok=True)
            place = folder / "embeddings" / f"{xxh3_128_hexdigest(encoder.encode())}.sqlite3"
        self.connection = sqlite3.connect(place, timeout=60)
        self.connection.execute("CREATE TABLE IF NOT EXISTS embedding (key BLOB PRIMARY KEY, vector BLOB)")

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        query = "SELECT key, vector FROM embedding WHERE key = ?"
        return dict(row for key in keys for row in self.connection.execute(query, [key]))

    def add(self, vectors: Mapping[bytes, bytes]) -> None:
        with self.connection:
            self.connection.executemany("INSERT OR IGNORE INTO embedding VALUES (?, ?)", vectors.items())

    def close(self) -> None:
        self.connection.close()


def forget(folder: Path, texts: Iterable[str]) -> None:
    """Much of a text can be rebuilt from its embedding, so that goes when its post is taken down."""
    if files := cache_files(folder):
        _erase(files, "key = ?", [[key_of(text)] for text in texts])


def cache_files(folder: Path) -> list[Path]:
    return list(folder.glob("embeddings/*.sqlite3"))


def empty(files: list[Path]) -> None:
    _erase(files, "true", [[]])  # with no condition, it writes though empty


def _erase(files: list[Path], condition: str, values: list[list[bytes]]) -> None:
    for file in files:
        with closing(sqlite3.connect(file, timeout=60)) as connection, connection:
            if connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                connection.execute("PRAGMA secure_delete = ON")
                connection.executemany(f"DELETE FROM embedding WHERE {condition}", values)
