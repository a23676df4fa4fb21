"""Failures that are neither a user's mistake nor ours, and that pass: a full disk, a lost database."""

import errno
import sqlite3

from django.db import InterfaceError, OperationalError
from django.utils.translation import gettext_noop

DISK_FULL = gettext_noop("The disk is full, so nothing more can be saved until an admin makes room.")
NO_DATABASE = gettext_noop("The database cannot be used just now.")

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
SQLITE = {
    sqlite3.SQLITE_FULL: DISK_FULL,
    sqlite3.SQLITE_IOERR_SHMSIZE: DISK_FULL,
    **dict.fromkeys((sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN), NO_DATABASE),
}
POSTGRESQL_DISK_FULL = "53100"
POSTGRESQL_AWAY = ("08", "40", "53", "57", "58")  # connection, deadlock, resources, shutdown, input and output


def outage_of(error: BaseException | None) -> str:
    """The sentence that explains this error, or nothing if it is of another sort."""
    if isinstance(error, OSError):
        return DISK_FULL if error.errno in NO_ROOM else ""
    cause = error.__cause__ if isinstance(error, OperationalError) else error
    if isinstance(cause, sqlite3.OperationalError):
        code = getattr(cause, "sqlite_errorcode", 0)
        return SQLITE.get(code) or SQLITE.get(code & 0xFF, "")
    if not isinstance(error, OperationalError | InterfaceError):
        return ""
    state = getattr(cause, "sqlstate", None) or "08"  # a connection that broke has no state
    return DISK_FULL if state == POSTGRESQL_DISK_FULL else NO_DATABASE if state.startswith(POSTGRESQL_AWAY) else ""
