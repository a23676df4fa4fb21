"""Lists of videos and of post ids, as people paste or save them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from collection.files.columns import first_column
from collection.files.rows import Reading, as_text, plain_name, whole_rows
from collection.files.tables import read_table
from tiebreak.errors import Refusal
from tiebreak.files import on_disk

VIDEO = re.compile(
    r"(?:\S*youtu\.?be\S*?(?:[?&]v=|/shorts/|/live/|/embed/|(?<=\.be)/))?([\w-]{11})(?:[?&#/]\S*)?", re.A
)
POST = re.compile(r"(?:\S+/status(?:es)?/)?(\d{1,19})(?:[?#/]\S*)?", re.A)
ROUNDED = re.compile(r"\d[.,]\d+e\+?\d+", re.I)
ID_COLUMNS = ("tweetid", "statusid", "idstr", "postid", "id", "url")
SEPARATORS = re.compile(r"[\s,;]+")


def video_ids(text: str) -> list[str]:
    ids = []
    for word in filter(None, SEPARATORS.split(text)):
        if len(word) > 2000 or not (found := VIDEO.fullmatch(word.strip("\"'"))):
            raise Refusal(f"“{word[:80]}” is neither a video's address nor its id of 11 characters.")
        ids.append(found[1])
    return list(dict.fromkeys(ids))


def post_ids(text: str) -> list[str]:
    return [_post_id(word, "The list") for word in SEPARATORS.split(text) if word]


def post_ids_in(upload: Any) -> list[str]:
    """From any table: its column of ids if one is so named, or else its first."""
    with on_disk(upload) as path:
        ids = list(_ids_of_table(path, Path(upload.name).name))
    if len(ids) > 2 and ids[:3] in (["0", "1", "2"], ["1", "2", "3"]):
        raise Refusal("That column counts the rows. Name the column of post ids tweet_id.")
    return ids


def _ids_of_table(path: Path, name: str) -> Iterator[str]:
    table = read_table(path, names=ID_COLUMNS, name=name)
    if table.columns and POST.fullmatch(table.columns[0]):
        table = read_table(path, Reading(no_header=True), ID_COLUMNS, name)
    column = first_column(table, ID_COLUMNS) or next(iter(table.columns), "")
    for line, cells in whole_rows(table):
        if (cell := as_text(cells.get(column))) and plain_name(cell) not in ID_COLUMNS:  # a plain list's heading
            yield _post_id(cell, f"{name}, {table.unit} {line},")


def _post_id(cell: str, where: str) -> str:
    if ROUNDED.match(cell):
        raise Refusal(f"{where} has an id that a spreadsheet has rounded. Go back to the original file.")
    if len(cell) > 2000 or not (found := POST.fullmatch(cell.strip("\"'"))):
        raise Refusal(f"{where} has “{cell[:40]}”, which is neither a post's id nor its address.")
    return found[1]
