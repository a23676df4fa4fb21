"""Checking a backup, and putting it in the place of this installation's data in one transaction."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import IO
from zipfile import BadZipFile, ZipFile

import orjson
from django.apps import apps as installed
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model
from django.utils import timezone

from tiebreak.errors import Refusal
from tiebreak.files import stored_names
from tiebreak.hosting.backup import FORMAT, MANIFEST, describe_backup
from tiebreak.hosting.identity import record_identity, reseal_credentials
from tiebreak.hosting.logs import describe_error
from tiebreak.hosting.rows import Rows, apps_after, fields_of, tables_of, write_rows
from tiebreak.hosting.upgrading import Migrations, known_migrations, require_known, sole_access
from tiebreak.jobs.models import Process
from tiebreak.jobs.presence import require_stopped
from tiebreak.progress import Progress
from tiebreak.projects.audit import record

CHUNK = 1 << 20
OUR_FOLDERS = ("imports", "releases", "resources", "runs", "snapshots", "uploads")  # a bucket may hold others
LEASES = "annotation_assignment"
MOST_LEASES_A_SECOND = 1000


class Backup:
    """Opening one reads all of it, and refuses it unless it is whole."""

    def __init__(self, file: IO[bytes], progress: Progress) -> None:
        self.progress = progress
        try:
            self.archive = ZipFile(file)
            self.manifest = orjson.loads(self.archive.read(MANIFEST))
            if self.manifest["format"] != FORMAT:
                raise Refusal("This backup comes from a newer Tiebreak. Upgrade this one first.")
            self.migrations: Migrations = {(app, name) for app, name in self.manifest["migrations"]}
            require_known(self.migrations, "This backup")
            self.tables = tables_of(apps_after(self.migrations))
            self.description = describe_backup(self.manifest)
            self._check()
        except BadZipFile, EOFError, KeyError, NotImplementedError, TypeError, ValueError, zlib.error:
            raise Refusal(
                "That file is not a whole Tiebreak backup: it is damaged, cut short or something else."
            ) from None

    def _check(self) -> None:
        for name, table in self.manifest["tables"].items():
            if table["columns"] != [field.column for field in fields_of(self.tables[name])]:
                raise ValueError(name)
        names = [f"tables/{name}.jsonl" for name in self.manifest["tables"]]
        names += [f"files/{name}" for name in self.manifest["files"]]
        self.progress.step("Checking the backup", sum(self.archive.getinfo(name).file_size for name in names))
        for name in names:
            with self.archive.open(name) as member:  # it compares the checksum at the end
                while chunk := member.read(CHUNK):
                    self.progress.advance(len(chunk))

    def rows(self, table: str) -> Iterator[Rows]:
        with self.archive.open(f"tables/{table}.jsonl") as member:
            for rows in map(orjson.loads, member):
                yield rows
                self.progress.advance(len(rows))

    def is_stored(self, name: str) -> bool:
        checksum = 0
        with default_storage.open(name) as file:
            for chunk in file.chunks(CHUNK):
                checksum = zlib.crc32(chunk, checksum)
        return checksum == self.archive.getinfo(f"files/{name}").CRC


def restore(backup: Backup, replace: bool = False) -> None:
    with sole_access():
        prefixes = ("django_", *(f"{app.label}_" for app in installed.get_app_configs()))
        tables = [table for table in connection.introspection.table_names() if table.startswith(prefixes)]
        if Process._meta.db_table in tables:
            require_stopped()
        present = {name for name in backup.manifest["files"] if default_storage.exists(name)}
        differing = {name for name in present if not backup.is_stored(name)}
        if not replace:
            _require_room(tables, differing)
        before = {name for folder in OUR_FOLDERS for name in stored_names(folder)} if replace else set()
        with connection.constraint_checks_disabled(), transaction.atomic():
            _empty_database(tables, backup.migrations)
            _load(backup)
            if backup.migrations != known_migrations():
                call_command("migrate", verbosity=0, skip_checks=True)
            reseal_credentials(backup.manifest["secret_key"])
            if connection.vendor == "postgresql":
                record_identity()
            record(None, "restore", f"Restored a backup of {backup.description['summary']}")
            _store_files(backup, set(backup.manifest["files"]) - present | differing)
        for name in before - set(backup.manifest["files"]):
            default_storage.delete(name)
        if connection.vendor == "sqlite":
            connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _require_room(tables: list[str], differing: set[str]) -> None:
    advice = "Restore into a new one, or add --replace to erase what is there."
    for table in {"auth_user", "projects_project"}.intersection(tables):
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchone():
                raise Refusal(f"This database already holds projects or accounts. {advice}")
    if differing:
        raise Refusal(f"This storage already holds another {min(differing)}. {advice}")


def _empty_database(tables: list[str], migrations: Migrations) -> None:
    """Leave empty tables, in the shape that they had after these migrations."""
    with connection.cursor() as cursor:
        for table in tables:
            cursor.execute(connection.SchemaEditorClass.sql_delete_table % {"table": connection.ops.quote_name(table)})
    executor = MigrationExecutor(connection)
    steps = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
    executor.migrate([], [step for step in steps if (step[0].app_label, step[0].name) in migrations])


def _load(backup: Backup) -> None:
    tables = backup.manifest["tables"]
    backup.progress.step("Storing rows", sum(table["rows"] for table in tables.values()))
    try:
        with _references_checked_afterwards():
            for name, table in tables.items():
                write_rows(backup.tables[name], backup.rows(name))
                if backup.tables[name]._base_manager.count() != table["rows"]:
                    raise Refusal(f"Nothing was restored: the backup lacks rows of {name}.")
            name = "references between tables"
            backup.progress.step("Checking references")
    except (DataError, IntegrityError) as error:
        cause = describe_error(error.__cause__ or error)
        raise Refusal(f"Nothing was restored: the database rejects the backup's {name}, with {cause}.") from None
    _continue_ids(list(backup.tables.values()), datetime.fromisoformat(backup.manifest["made_at"]))


@contextmanager
def _references_checked_afterwards() -> Iterator[None]:
    """PostgreSQL would otherwise note every reference of every row, and look each up alone."""
    if connection.vendor == "sqlite":
        yield
        connection.check_constraints()
        return
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT conrelid::regclass::text, quote_ident(conname), pg_get_constraintdef(oid) FROM pg_constraint
            WHERE contype = 'f' AND connamespace = current_schema()::regnamespace"""
        )
        references = cursor.fetchall()
        for table, name, _ in references:
            cursor.execute(f"ALTER TABLE {table} DROP CONSTRAINT {name}")
        yield
        cursor.execute("ANALYZE")
        for table, name, definition in references:
            cursor.execute(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")


def _continue_ids(models: list[type[Model]], made_at: datetime) -> None:
    """A browser may hold an unsent vote on a lease that is newer than the backup, so no such id may come again."""
    gap = MOST_LEASES_A_SECOND * max(1, int((timezone.now() - made_at).total_seconds()) + 1)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
        beyond = f"(SELECT COALESCE(MAX(id), 0) + {gap} FROM {LEASES})"
        if connection.vendor == "postgresql":
            cursor.execute(f"SELECT setval(pg_get_serial_sequence(%s, 'id'), {beyond})", [LEASES])
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [LEASES])
            cursor.execute(f"INSERT INTO sqlite_sequence VALUES (%s, {beyond})", [LEASES])


def _store_files(backup: Backup, names: set[str]) -> None:
    backup.progress.step("Storing files", len(names))
    for name in names:
        default_storage.delete(name)
        with backup.archive.open(f"files/{name}") as member:
            default_storage.save(name, File(member))
        backup.progress.advance()
