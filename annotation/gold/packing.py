"""Several files that leave together, as a folder or a zip: whole or not at all."""

import secrets
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from tiebreak.errors import Refusal
from tiebreak.files import replacing


def files_in(folder: Path) -> dict[str, Path]:
    """By their paths below the folder."""
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}


def zip_folder(folder: Path, file: IO[bytes]) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, path in files_in(folder).items():
            archive.write(path, name)


@contextmanager
def building(out: Path) -> Iterator[Path]:
    """Gives an empty folder, which becomes `out` if all goes well: a zip if it is named so, and otherwise a folder."""
    zipped = out.suffix.lower() == ".zip"
    if not out.parent.is_dir():
        raise Refusal(f"Cannot write {out}: its folder does not exist.")
    if not zipped and out.exists() and (not out.is_dir() or any(out.iterdir()) or out.samefile(Path.cwd())):
        raise Refusal(f"{out} exists already, and may hold your edits. Name a new folder, or remove it.")
    draft = out.with_name(f".{secrets.token_hex(4)}.part")
    draft.mkdir()
    try:
        yield draft
        if zipped:
            with replacing(out) as file:
                zip_folder(draft, file)
        else:
            if out.is_dir():
                out.rmdir()
            draft.rename(out)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
