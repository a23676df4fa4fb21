"""JSON and JSON Lines. `names` are the fields that the caller asks for."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import orjson
lazy import ijson

from collection.files.columns import HEADER_NAMES
from collection.files.nesting import DEEPEST, MOST_PARTS, Nesting, too_nested
from collection.files.opening import open_text, read_lines
from collection.files.platforms import SIGNS, is_reply, platform_rows
from collection.files.rows import Cells, Rejected, Row, has_name
from tiebreak.errors import Refusal

HEAD = 4_000_000  # characters; a document that fits is read whole
DEEPEST_COLUMN = 5
LARGEST_RECORD = 20_000_000
NESTED = f"is nested more than {DEEPEST} deep, or has more than {MOST_PARTS:,} lists and objects in one piece."
_LISTED = re.compile(r"[^.]+\.item")  # where ijson finds the members of a list at the top of an object


def is_json_lines(head: str) -> bool:
    """Whether one of the first lines is an object by itself, and more lines follow."""
    lines = [line for line in head.replace("\r", "\n").split("\n", 20) if line.strip()]
    if not head.lstrip().startswith("[") and len(lines) > 1:
        for line in lines[:3]:
            with suppress(ValueError, RecursionError):
                if line.startswith("{") and json.loads(line):
                    return True
    return False


def json_lines(path: Path, encoding: str, names: Collection[str]) -> Iterator[Row | Rejected]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        if len(line) > 2 * DEEPEST and too_nested(line):
            yield Rejected(number, f"It {NESTED}")
            continue
        try:
            value = orjson.loads(line)
            if type(value) is dict and type(value.get("id")) is float:
                value = json.loads(line)  # orjson rounds whole numbers past 64 bits
        except ValueError:
            try:
                value = json.loads(line.lstrip("\ufeff"))  # takes NaN, as pandas writes it
            except ValueError, RecursionError:
                if line.strip():
                    yield Rejected(number, "It is not valid JSON.")
                continue
        yield from _rows(number, value, names)


def json_document(path: Path, encoding: str, head: str, names: Collection[str]) -> Iterator[Row | Rejected]:
    values = _whole(head, names) if len(head) < HEAD else _streamed(path, encoding, head)
    for number, value in enumerate(values, 1):
        yield from _rows(number, value, names)


def _whole(text: str, names: Collection[str]) -> Iterable[Any]:
    if too_nested(text, most_parts=HEAD):
        raise Refusal(f"The file's JSON {NESTED}")
    try:
        document = json.loads(text) if text.strip() else []
    except json.JSONDecodeError as error:
        raise Refusal(f"The file is not valid JSON: {error.msg} at line {error.lineno}.") from None
    except ValueError:
        raise Refusal("The file's JSON holds an overlong number.") from None
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if "statuses" in document or (is_reply(document) and document.keys() != {"data"}):
        return [document]
    if isinstance(document.get("columns"), list) and isinstance(rows := document.get("data"), list):  # pandas' "split"
        return [dict(zip(map(str, document["columns"]), row, strict=False)) for row in rows if isinstance(row, list)]
    if has_name(document, {*HEADER_NAMES, *names}):
        return _by_column(document) or [document]
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    if len(of_objects := [key for key, value in lists.items() if isinstance(value[0], dict)]) > 1:
        return _parts((key, lists[key]) for key in of_objects)
    return lists[(of_objects or list(lists))[0]] if of_objects or len(lists) == 1 else _keyed(document.items())


def _parts(lists: Iterable[tuple[str, Iterable[Any]]]) -> Iterator[Any]:
    """As in `{"train": [...], "test": [...]}`."""
    for key, values in lists:
        yield from ({"split": key} | value if isinstance(value, dict) else value for value in values)


def _by_column(document: dict[str, Any]) -> list[Cells]:
    """pandas writes an object of columns by default."""
    columns = list(document.values())
    if all(isinstance(column, dict) for column in columns):
        return [{name: column.get(row) for name, column in document.items()} for row in columns[0]]
    if all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]
    return []


def _streamed(path: Path, encoding: str, head: str) -> Iterator[Any]:
    """A list, an object keyed by id, or an object around one list."""
    if too_nested(head[:100_000]):
        raise Refusal(f"The file's JSON {NESTED}")
    place = "item" if head.lstrip().startswith("[") else ""
    with suppress(ijson.JSONError):  # the head ends in mid-air
        events = ijson.parse(head[:100_000].encode(errors="replace"))
        place = place or next((at for at, event, _ in events if event == "start_map" and _LISTED.fullmatch(at)), "")
    unused = 0  # characters read since the last record
    nesting = Nesting()

    def read(size: int) -> bytes:
        nonlocal unused
        unused += size
        if unused > LARGEST_RECORD:
            raise Refusal(f"A JSON record is longer than {LARGEST_RECORD:,} characters. Save the rows as JSON Lines.")
        if nesting.too_much(chunk := file.read(size).encode(errors="surrogateescape")):
            raise Refusal(f"The file's JSON {NESTED}")
        return chunk

    with open_text(path, encoding) as file:
        utf8 = SimpleNamespace(read=read)
        try:
            source = _one_list(ijson.parse(utf8), place) if "." in place else utf8
            values = ijson.items(source, place) if place else _keyed(ijson.kvitems(source, ""))
            for value in values:
                unused = nesting.parts = 0
                yield value
        except ijson.JSONError as error:
            raise Refusal(f"The file is not valid JSON: {str(error).splitlines()[0]}") from None


def _one_list(events: Iterable[tuple[str, str, Any]], place: str) -> Iterator[tuple[str, str, Any]]:
    for event in events:
        if event[1] == "start_map" and event[0] != place and _LISTED.fullmatch(event[0]):
            raise Refusal("The file holds several long lists. Save each in a file of its own.")
        yield event


def _keyed(pairs: Iterable[tuple[str, Any]]) -> Iterator[Any]:
    for key, value in pairs:
        yield {"id": key} | (value if isinstance(value, dict) else {"text": value})


def _rows(number: int, value: Any, names: Collection[str]) -> Iterator[Row | Rejected]:
    if not isinstance(value, dict):
        yield (number, {"text": value}) if isinstance(value, str) else Rejected(number, "It is not a JSON object.")
        return
    rows = None
    if not SIGNS.isdisjoint(value):
        with suppress(KeyError, TypeError, AttributeError):  # it only looked like a platform's payload
            rows = platform_rows(value, names)
    for row in rows or [_flat(value)]:
        yield Rejected(number, row) if isinstance(row, str) else (number, row)


def _flat(value: dict[str, Any], prefix: str = "") -> Cells:
    """Nested fields become columns such as `user.name`."""
    if not prefix and dict not in map(type, value.values()):
        return value
    cells: Cells = {}
    for key, inner in value.items():
        if isinstance(inner, dict) and prefix.count(".") < DEEPEST_COLUMN:
            cells |= _flat(inner, f"{prefix}{key}.")
        else:
            cells[prefix + key] = inner
    return cells
