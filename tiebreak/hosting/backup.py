"""A backup is a zip file: `backup.json`, then `tables/NAME.jsonl` with a batch of rows on each line, and `files/`."""

import shutil
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import orjson
from django.apps.registry import Apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.utils import timezone

from tiebreak.database import consistent_read
from tiebreak.errors import Refusal
from tiebreak.files import stored_names
from tiebreak.hosting.identity import MARK, check_identity, named_files
from tiebreak.hosting.rows import apps_after, fields_of, read_rows, tables_of
from tiebreak.hosting.upgrading import applied_migrations
from tiebreak.jobs.models import Installation, Process
from tiebreak.progress import Progress
from tiebreak.wording import counted

FORMAT = 1
MANIFEST = "backup.json"
ATTEMPTS = 4
PASSING_TABLES = ("django_session", "projects_attempt", Process._meta.db_table)
PASSING_FILES = ("deep/", "uploads/", MARK)  # caches, and files that wait to be imported


def write_backup(file: IO[bytes], progress: Progress) -> dict[str, Any]:
    """The database at one moment, with its files. Returns what it holds."""
    if not (migrations := applied_migrations()):
        raise Refusal(f"There is nothing to back up: the database is empty. The data folder is {settings.HOME}.")
    apps, missing_before = apps_after(migrations), None
    if connection.vendor == "postgresql" and Installation._meta.db_table in tables_of(apps):
        check_identity()
    for attempts_left in reversed(range(ATTEMPTS)):
        file.seek(0)
        file.truncate()
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive, consistent_read():
            made_at, named = timezone.now(), set(named_files(apps))  # the first query fixes the moment
            copied = _write_files(archive, progress)
            missing = sorted(named - copied)
            if missing and missing != missing_before:  # deleted since that moment, unless they are lost for good
                if not attempts_left:
                    raise Refusal("Files kept being deleted during the backup. Try again once training has ended.")
                missing_before = missing
                continue
            manifest = {
                "format": FORMAT,
                "made_at": made_at.isoformat(),
                "migrations": sorted(migrations),
                "secret_key": settings.SECRET_KEY,
                "tables": _write_tables(archive, apps, progress),
                "files": sorted(copied),
                "missing_files": missing,
            }
            archive.writestr(MANIFEST, orjson.dumps(manifest))
            break
    return describe_backup(manifest)


def _write_files(archive: ZipFile, progress: Progress) -> set[str]:
    names, copied = [name for name in stored_names("") if not name.startswith(PASSING_FILES)], set()
    progress.step("Copying files", len(names))
    for name in names:
        try:
            source = default_storage.open(name)
        except FileNotFoundError:
            continue
        with source, archive.open(ZipInfo(f"files/{name}"), "w", force_zip64=True) as copy:  # most are packed already
            shutil.copyfileobj(source, copy)
        copied.add(name)
        progress.advance()
    return copied


def _write_tables(archive: ZipFile, apps: Apps, progress: Progress) -> dict[str, dict[str, Any]]:
    tables = {name: model for name, model in tables_of(apps).items() if name not in PASSING_TABLES}
    counts = {name: model._base_manager.count() for name, model in tables.items()}
    progress.step("Copying rows", sum(counts.values()))
    for name, model in tables.items():
        with archive.open(f"tables/{name}.jsonl", "w", force_zip64=True) as copy:
            for rows in read_rows(model):
                copy.write(orjson.dumps(rows, option=orjson.OPT_APPEND_NEWLINE))
                progress.advance(len(rows))
    return {
        name: {"rows": counts[name], "columns": [field.column for field in fields_of(model)]}
        for name, model in tables.items()
    }


def describe_backup(manifest: dict[str, Any]) -> dict[str, Any]:
    tables = {
        "projects": "projects_project",
        "accounts": "auth_user",
        "posts": "collection_post",
        "votes": "annotation_vote",
    }
    counts = {name: manifest["tables"].get(table, {}).get("rows", 0) for name, table in tables.items()}
    counts["files"] = len(manifest["files"])
    summary = ", ".join(counted(count, name.removesuffix("s")) for name, count in counts.items())
    summary += f", as of {manifest['made_at'][:19].replace('T', ' ')} UTC."
    if missing := manifest["missing_files"]:
        summary += f" Storage had lost {len(missing):,} more, such as {missing[0]}."
    return counts | {"made_at": manifest["made_at"], "missing_files": missing, "summary": summary}
