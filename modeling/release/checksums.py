"""SHA256SUMS, in the form that `sha256sum --check` reads too."""

import hashlib
import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from annotation.gold.packing import files_in
from tiebreak.errors import Refusal
from tiebreak.files import replacing

LIST = "SHA256SUMS"
LONGEST_LIST = 1_000_000
_LINE = re.compile(r"([0-9a-fA-F]{64}) [ *](.+)")
_LITTER = re.compile(r"(^|/)(\.|__MACOSX/|Thumbs\.db$|desktop\.ini$)")  # left by git and by file managers

Files = Mapping[str, Any]  # each has `open`, whether it lies in a folder or a zip


def checksums_of(files: Files) -> dict[str, str]:
    sums = {}
    for name, path in files.items():
        if name != LIST and not _LITTER.search(name):
            with path.open("rb") as file:
                sums[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return sums


def write_checksums(folder: Path) -> None:
    sums = checksums_of(files_in(folder))
    with replacing(folder / LIST) as file:
        file.write("".join(f"{digest}  {name}\n" for name, digest in sums.items()).encode(errors="surrogateescape"))


def verify(path: Path, accept_edits: bool = False) -> dict[str, Any]:
    """Refuses a release that differs from its list. Only what lies inside it is read, whatever the list names."""
    if path.is_dir():
        if not (path / LIST).is_file():
            raise Refusal(f"{path} holds no {LIST}, so it is not the folder of a release.")
        count, faults = _compare(files_in(path))
    elif accept_edits:
        raise Refusal("--accept-edits needs a folder. Unpack the release first.")
    else:
        count, faults = _compare_zip(path)
    edits = {name: fault for name, fault in faults.items() if not name.startswith("data/")}
    if faults and not (accept_edits and edits == faults):
        found = "; ".join(f"{name!r} {fault}" for name, fault in list(faults.items())[:10])
        advice = " If you edited the documents yourself, give --accept-edits." * (edits == faults)
        raise Refusal(f"{path} does not match its checksums: {found}.{advice}")
    if edits:
        write_checksums(path)
    summary = f"Recorded the edits to {', '.join(edits)}." if edits else f"All {count} files match their checksums."
    return {"files": count, "accepted": list(edits), "summary": summary}


def _compare_zip(path: Path) -> tuple[int, dict[str, str]]:
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/")]
            tops = [name.removesuffix(LIST) for name in names if f"/{name}".endswith(f"/{LIST}")]
            if not tops:
                raise Refusal(f"{path} holds no {LIST}, so it is not a release.")
            top = min(tops, key=len)  # zipping a folder puts its name before each file's
            return _compare({name.removeprefix(top): zipfile.Path(archive, name) for name in names})
    except zipfile.BadZipFile, zlib.error, RuntimeError, EOFError:
        raise Refusal(f"{path} is neither a folder nor a whole, readable zip.") from None


def _compare(files: Files) -> tuple[int, dict[str, str]]:
    with files[LIST].open("rb") as file:
        lines = file.read(LONGEST_LIST).decode("utf-8-sig", errors="replace").splitlines()
    entries = [_LINE.fullmatch(line.strip()) for line in lines if line.strip()]
    if not entries or not all(entries):
        raise Refusal(f"{LIST} is damaged: each line must be a SHA-256 hash and a file's name.")
    listed = {entry[2].removeprefix("./"): entry[1].lower() for entry in entries if entry}
    found = checksums_of(files)
    return len(found), {
        name: "is missing" if name not in found else "is not listed" if name not in listed else "has changed"
        for name in sorted({*listed, *found})
        if listed.get(name) != found.get(name)
    }
