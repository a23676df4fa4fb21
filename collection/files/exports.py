"""Opening a file to import. It may be another annotation tool's export: a table, a zip or Potato's own state."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path, PurePosixPath

lazy import ijson

from collection.files.nesting import Nesting
from collection.files.opening import CHUNK, LARGEST_FILE, check_unpacked, open_bytes
from collection.files.rows import Reading, Rejected, Row, Table, as_text
from collection.files.tables import read_table
from collection.files.tools import Answer, potato_answer, recognised, tool_table
from tiebreak.errors import Refusal

MEMBER_FORMATS = {".jsonl": "jsonl", ".json": "json", ".csv": "csv", ".tsv": "csv"}
POTATO_STATE = "user_state.json"
NOT_AN_EXPORT = "Unpack the zip archive first. Only doccano's JSONL, JSON or CSV export, or Potato's, is read as it is."


def read_export(path: Path, reading: Reading, names: Iterable[str] = (), name: str = "") -> Table:
    name = name or path.name
    if path.is_file():
        with open_bytes(path) as file:
            head = file.read(1000)
        if head.startswith(b"PK\x03\x04") and not reading.format and (members := _members(path)):
            return _archive(path, name, members, reading)
        if head.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{") and b'"instance_id_ordering"' in head:
            return tool_table(name, "Potato", _potato_state(path), "record", [])
    stem = PurePosixPath(name.removesuffix(".gz").removesuffix(".zst")).stem
    return recognised(read_table(path, reading, names, name), stem)


def _members(path: Path) -> list[zipfile.ZipInfo]:
    """Empty for a workbook, which is a zip too, and for a broken file."""
    try:
        with zipfile.ZipFile(path) as archive:
            everything = sorted(archive.infolist(), key=lambda member: member.filename)
    except zipfile.BadZipFile, NotImplementedError, ValueError:
        return []
    paths = {member: PurePosixPath(member.filename) for member in everything}
    members = [member for member in everything if not member.is_dir() and not paths[member].name.startswith(".")]
    if any(paths[member].suffix in (".xml", ".bin") for member in members):
        return []
    members = [member for member in members if paths[member].name == POTATO_STATE] or members
    if any(paths[member].suffix not in MEMBER_FORMATS for member in members):
        raise Refusal(NOT_AN_EXPORT)
    check_unpacked(unpacked := sum(member.file_size for member in members), path.stat().st_size)
    if unpacked > LARGEST_FILE:
        raise Refusal("The zip archive unpacks to more than the limit for a file.")
    return members


def _archive(path: Path, name: str, members: list[zipfile.ZipInfo], reading: Reading) -> Table:
    """It holds a file for each annotator."""
    tables = _tables(path, members, reading)
    if not (first := next(tables, None)):
        raise Refusal(f"{name} holds no posts.")

    def rows() -> Iterator[Row | Rejected]:
        seen = set()  # doccano lists every post in everyone's file, labelled or not
        for table in chain([first], tables):
            for row in table.rows:
                if isinstance(row, Rejected):
                    yield Rejected(row.line, f"In {table.name}: {row.reason}")
                elif (key := as_text(row[1].get("id"))) not in seen or (isinstance(row[1], Answer) and row[1].choices):
                    seen.add(key)
                    yield row

    return tool_table(name, first.tool, rows(), first.unit, [])


def _tables(path: Path, members: list[zipfile.ZipInfo], reading: Reading) -> Iterator[Table]:
    with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as folder:
        for member in members:
            inside, copy = PurePosixPath(member.filename), Path(folder, "member")
            try:
                with archive.open(member) as packed, copy.open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
            except zipfile.BadZipFile, zlib.error, EOFError, RuntimeError:
                raise Refusal("The zip archive is damaged, or locked with a password.") from None
            table = read_export(copy, replace(reading, format=MEMBER_FORMATS[inside.suffix]), name=inside.name)
            if table.tool and table.sample:
                yield table
            elif table.sample or table.first_fault:
                raise Refusal(NOT_AN_EXPORT)


def _potato_state(path: Path) -> Iterator[Row]:
    """What Potato keeps for one annotator. Most of it is a log of clicks, so it is not read whole."""
    with open_bytes(path) as file:
        if any(map(Nesting(most_parts=LARGEST_FILE).too_much, iter(lambda: file.read(CHUNK), b""))):
            raise Refusal(f"{POTATO_STATE} is nested far more deeply than Potato writes it.")
    try:
        with open_bytes(path) as file:
            person = next(ijson.items(file, "user_id"), "")
        with open_bytes(path) as file:
            for number, (post, chosen) in enumerate(ijson.kvitems(file, "instance_id_to_label_to_value"), 1):
                options = [(as_text(option["schema"]), as_text(option["name"]), value) for option, value in chosen]
                yield number, potato_answer(post, person, options)
    except ijson.JSONError, KeyError, TypeError, ValueError:
        raise Refusal(f"{POTATO_STATE} is cut short, or not as Potato writes it.") from None
