"""What SQLite keeps of a deleted value in spite of `secure_delete`, and how to be rid of it."""

import time

from django.db import connection

TRIES = 20
WAIT_MS = 50  # for readers, while holding the write lock


def in_use() -> bool:
    return connection.vendor == "sqlite" and not connection.in_atomic_block


def empty_log() -> bool:
    """The write-ahead log holds earlier versions of pages. False if a long reader still needs them."""
    if not in_use():
        return True
    with connection.cursor() as cursor:
        [patience] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout={WAIT_MS}")
        try:
            for _ in range(TRIES):
                cursor.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()  # the slow part, which blocks nobody
                if not cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    return True
                time.sleep(0.2)
        finally:
            cursor.execute(f"PRAGMA busy_timeout={patience}")
    return False


def size() -> int:
    """Bytes that `rewrite` would write."""
    if not in_use():
        return 0
    with connection.cursor() as cursor:
        used = "SELECT (page_count - freelist_count) * page_size"
        return int(
            cursor.execute(f"{used} FROM pragma_page_count, pragma_freelist_count, pragma_page_size").fetchone()[0]
        )


def rewrite() -> bool:
    """A row that moves to another page can leave a copy in the old one's unused space: about one in a thousand does.

    Only writing the file anew clears that, and every writer waits meanwhile.
    """
    if in_use():
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")
    return empty_log()
