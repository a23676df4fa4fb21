"""Bringing the database up to this program: by one process at a time, and never backwards."""

import logging
import pkgutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.recorder import MigrationRecorder
lazy from filelock import FileLock

from tiebreak.errors import Refusal
from tiebreak.files import replacing
from tiebreak.hosting.identity import check_identity, record_identity

log = logging.getLogger(__name__)

Migrations = set[tuple[str, str]]  # app and name

LOCK = int.from_bytes(b"tiebreak")
COPY_KEPT_S = 30 * 24 * 3600


def prepare() -> None:
    """What every command does first."""
    upgrade()
    if connection.vendor == "postgresql" and not check_identity():
        with sole_access():
            if not check_identity():
                record_identity()


def upgrade() -> None:
    if applied_migrations() != known_migrations():
        with sole_access():
            if (applied := applied_migrations()) != known_migrations():
                if applied and connection.vendor == "sqlite":
                    _copy_database(settings.HOME / f"before-upgrade-{len(applied)}.sqlite3")
                call_command("migrate", verbosity=0, skip_checks=True)


@cache
def known_migrations() -> Migrations:
    """Listing files spares every command the cost of loading them."""
    return {
        (app.label, module.name)
        for app in apps.get_app_configs()
        for module in pkgutil.iter_modules([f"{app.path}/migrations"])
    }


def applied_migrations() -> Migrations:
    applied = set(MigrationRecorder(connection).applied_migrations())
    require_known(applied, "This database")
    return applied


def require_known(migrations: Migrations, holder: str) -> None:
    if newer := migrations - known_migrations():
        raise Refusal(f"{holder} comes from a newer Tiebreak (it has {'.'.join(min(newer))}). Upgrade this one first.")


@contextmanager
def sole_access() -> Iterator[None]:
    """Containers share no lock file, but they do share PostgreSQL."""
    if connection.vendor == "postgresql":
        connection.cursor().execute("SELECT pg_advisory_lock(%s)", [LOCK])
        try:
            yield
        finally:
            with suppress(DatabaseError):  # a lost connection has let go already
                connection.cursor().execute("SELECT pg_advisory_unlock(%s)", [LOCK])
    else:
        with FileLock(settings.HOME / "prepare.lock"):
            yield


def _copy_database(out: Path) -> None:
    log.warning("Upgrading the database, after copying it to %s.", out)
    try:
        with replacing(out, private=True) as file, closing(sqlite3.connect(file.name)) as copy:
            connection.connection.backup(copy)
    except sqlite3.Error as error:
        raise Refusal(f"The database was not upgraded, because it could not be copied to {out}: {error}.") from None


def discard_copies(at_once: bool = False) -> None:
    """The copies from before upgrades hold every text: they go after a while, and at once when any is removed."""
    for file in settings.HOME.glob("before-upgrade-*.sqlite3"):
        with suppress(FileNotFoundError):
            if at_once or time.time() - file.stat().st_mtime > COPY_KEPT_S:
                file.unlink()
