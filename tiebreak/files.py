"""Writing a file safely, and what Django's storage API lacks."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files.storage import default_storage

from tiebreak.errors import Refusal

CLOCKS_DIFFER_S = 5


@contextmanager
def replacing(out: Path, private: bool = False) -> Iterator[IO[bytes]]:
    """Write a file whole or not at all: a failure leaves no part of it, and keeps what was there."""
    if out.is_dir() or not out.parent.is_dir():
        raise Refusal(f"Cannot write {out}: " + ("it is a folder." if out.is_dir() else "its folder does not exist."))
    draft = out.with_name(f".{secrets.token_hex(4)}.part")
    try:
        draft.touch(0o600 if private else 0o666, exist_ok=False)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)


def stored_names(folder: str = "") -> list[str]:
    """Every file in storage below this folder, in order."""
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return []
    prefix = f"{folder}/" if folder else ""
    return sorted(
        [prefix + name for name in files] + [name for each in folders for name in stored_names(prefix + each)]
    )


def delete_folder(folder: str) -> None:
    if settings.BUCKET:
        for name in stored_names(folder):
            default_storage.delete(name)
    with suppress(FileNotFoundError):
        shutil.rmtree(_local_place(folder))


def local_path(name: str) -> Path:
    """For readers that need a path: the stored file itself, or a copy that lasts as long as it does."""
    path = _local_place(name)
    if settings.BUCKET and not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with default_storage.open(name) as source, replacing(path) as copy:
            shutil.copyfileobj(source, copy)
    return path


def _local_place(name: str) -> Path:
    return settings.HOME / "copies" / name if settings.BUCKET else Path(default_storage.path(name))


def discard_stale_copies() -> None:
    """Another machine may have deleted or rewritten the originals."""
    copies = settings.HOME / "copies"
    for path in [path for path in copies.rglob("*") if path.is_file() and not path.match(".*.part")]:
        with suppress(FileNotFoundError):
            changed_at = default_storage.get_modified_time(path.relative_to(copies).as_posix())
            if changed_at.timestamp() <= path.stat().st_mtime + CLOCKS_DIFFER_S:
                continue
        path.unlink(missing_ok=True)
        with suppress(OSError):
            os.removedirs(path.parent)  # those that are empty now


@contextmanager
def on_disk(source: IO[bytes], name: str = "upload") -> Iterator[Path]:
    """A passing copy of an upload or a download, for readers that need a path."""
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, name)).open("wb") as copy:
            shutil.copyfileobj(source, copy)
        yield path
