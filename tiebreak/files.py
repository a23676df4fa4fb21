import posixpath
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from django.core.files.storage import FileSystemStorage, default_storage

from tiebreak.errors import Refusal


@contextmanager
def replacing(out: Path) -> Iterator[IO[bytes]]:
    """Write a file whole or not at all: a failure leaves no part of it, and keeps what was there."""
    if out.is_dir() or not out.parent.is_dir():
        raise Refusal(f"Cannot write {out}: " + ("it is a folder." if out.is_dir() else "its folder does not exist."))
    draft = out.with_name(f".{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            yield file
        draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)


def stored_names(folder: str = "") -> Iterator[str]:
    """Every file below this folder of the storage, which may be S3."""
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (posixpath.join(folder, name) for name in files)
    for name in folders:
        yield from stored_names(posixpath.join(folder, name))


def delete_folder(folder: str) -> None:
    if isinstance(default_storage, FileSystemStorage):
        with suppress(FileNotFoundError):
            shutil.rmtree(default_storage.path(folder))
    else:
        for name in list(stored_names(folder)):
            default_storage.delete(name)
