"""Recognising the exports of Label Studio, doccano and Potato. Each becomes one row for each person's answer."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

from collection.files.columns import usual_column
from collection.files.rows import Cells, Rejected, Row, Table, as_text, plain_name

Choice = tuple[str, str]  # a field, and an option that was chosen in it

STUDIO_OWN = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"}
POTATO_OWN = ("instance_id", "user_id", "spans", "links", "annotator_origin", "engine")
POTATO_TYPED = ("text_box", "free_response", "slider")  # options that hold what someone typed or dragged
MOST_OPTIONS = 60  # a column with more values than this is no choice field


class Answer(dict[str, Any]):
    """A post's cells and its `annotator`, with what they chose, in no particular order."""

    def __init__(self, cells: Cells, annotator: str = "", choices: Iterable[Choice] = ()) -> None:
        super().__init__(cells, annotator=annotator)
        self.choices = [(field, value) for field, value in choices if value]


def recognised(table: Table, stem: str) -> Table:
    """The table as it is, unless one of the tools wrote it. doccano puts the annotator's name in the file's `stem`."""
    columns, first = table.columns, next(iter(table.sample), {})
    data = [column for column in columns if column.startswith("data.")]
    if data and isinstance(first.get("annotations"), list):
        return _rewritten(table, "Label Studio", _StudioTasks(table.notes, data[0] if len(data) == 1 else ""))
    if respelt := _respelt(table, STUDIO_OWN, "id", "annotator", "annotation_id", "lead_time"):
        return _rewritten(respelt, "Label Studio", _studio_rows(respelt))
    has_options = any("." in column for column in columns) and not usual_column(table, "text")
    if has_options and (respelt := _respelt(table, POTATO_OWN, "instance_id", "user_id")):
        return _rewritten(respelt, "Potato", _potato_row)
    # People give their own spreadsheets such columns too, so a table must have just doccano's spelling and order.
    in_order = columns[:2] == ["id", "text"] and ("label", "Comments") in pairwise(columns)
    if in_order or all(isinstance(first.get(name), list) for name in ("label", "Comments")):
        return _rewritten(table, "doccano", lambda cells: _doccano_row(cells, stem))
    return table


def _respelt(table: Table, own: Collection[str], *needed: str) -> Table | None:
    """The table with the tool's own columns spelt as the tool does, if it has those that are needed."""
    spellings = {plain_name(name): name for name in own}
    names = {column: spellings.get(plain_name(column), column) for column in table.columns}
    if not set(needed) <= set(names.values()):
        return None
    rows = (
        row if isinstance(row, Rejected) else (row[0], {names.get(key, key): cell for key, cell in row[1].items()})
        for row in table.rows
    )
    return replace(table, columns=list(names.values()), rows=rows)


def tool_table(name: str, tool: str, rows: Iterator[Row | Rejected], unit: str, notes: list[str]) -> Table:
    table = Table(name, "json", [], rows, notes, unit, tool)
    fields = (field for row in table.sample if isinstance(row, Answer) for field, _ in row.choices)
    table.columns = list(dict.fromkeys([*table.columns, *fields]))
    return table


def _rewritten(table: Table, tool: str, answers: Callable[[Cells], Iterable[Answer]]) -> Table:
    def rows() -> Iterator[Row | Rejected]:
        for row in table.rows:
            try:
                yield from [row] if isinstance(row, Rejected) else [(row[0], answer) for answer in answers(row[1])]
            except KeyError, TypeError, AttributeError, RecursionError:
                yield Rejected(row[0], f"It is not laid out as {tool} writes it.")

    return tool_table(table.name, tool, rows(), table.unit, table.notes)


def _studio_name(person: Any) -> str:
    """Most exports give only the number of an account, which says little without the tool's name."""
    name = as_text(person.get("email") or person.get("id") if isinstance(person, dict) else person)
    number = name.removesuffix(".0")  # as pandas saves it, once a row has none
    return f"label-studio-{number}" if number.isdecimal() else name


def _options(value: Any) -> Iterator[str]:
    """Those of a Choices or Taxonomy field, which may be nested. Ratings, spans and typed text have none."""
    if isinstance(value, dict):
        yield from _options(value.get("choices") or value.get("taxonomy") or [])
    elif isinstance(value, list):
        for inner in value:
            yield from _options(inner)
    else:
        yield as_text(value)


class _StudioTasks:
    """The JSON export: tasks with their annotations."""

    def __init__(self, notes: list[str], only_data: str) -> None:
        self.notes, self.only_data, self.note, self.left_out = notes, only_data, "", Counter[str]()

    def __call__(self, task: Cells) -> Iterator[Answer]:
        data = {name[5:]: value for name, value in task.items() if name.startswith("data.")}
        post = {"id": task.get("id")} | ({"text": task.get(self.only_data)} if self.only_data else data)
        done = [each for each in task["annotations"] if not (each.get("was_cancelled") or each.get("skipped"))]
        others = {name: len(task.get(name) or ()) for name in ("drafts", "predictions")}
        self._leave_out({"skips": len(task["annotations"]) - len(done)} | others)
        # Newest first, as in the other formats: of one person's annotations, the first in the file stands.
        for each in sorted(done, key=lambda each: each.get("created_at") or "", reverse=True):
            results = [result for result in each["result"] or () if result.get("type") in ("choices", "taxonomy")]
            choices = [(as_text(one["from_name"]), option) for one in results for option in _options(one["value"])]
            yield Answer(post, _studio_name(each.get("completed_by")), choices)
        if not done:
            yield Answer(post)

    def _leave_out(self, counts: dict[str, int]) -> None:
        if any(counts.values()):
            self.left_out += Counter(counts)
            note = f"Left out, as they are no votes: {', '.join(f'{k} ({n:,})' for k, n in self.left_out.items())}."
            self.notes[:], self.note = [*(other for other in self.notes if other != self.note), note], note


def _studio_rows(table: Table) -> Callable[[Cells], list[Answer]]:
    """CSV, TSV and JSON-MIN mix a task's data with the answers. What is surely data is set apart."""
    untouched = [cells for cells in table.sample if not as_text(cells.get("annotation_id"))]
    data = {name for cells in untouched for name, cell in cells.items() if as_text(cell)}
    data |= {usual_column(table, "text")}
    for name in table.columns:
        values = {as_text(cells.get(name)) for cells in table.sample}
        if len(values) > MOST_OPTIONS and not any('"taxonomy"' in one or "choices" in one for one in values):
            data.add(name)

    def answers(cells: Cells) -> list[Answer]:
        rest = {name: cell for name, cell in cells.items() if name.split(".")[0] not in STUDIO_OWN}
        name = _studio_name(cells.get("annotator") or cells.get("annotator.email"))
        fields = {key.removesuffix(".choices"): _parsed(cell) for key, cell in rest.items() if key not in data}
        fields = fields if as_text(cells.get("annotation_id")) else {}
        choices = [(field, option) for field, cell in fields.items() for option in _options(cell)]
        return [Answer({"id": cells["id"]} | rest, name, choices)]

    return answers


def _parsed(cell: Any) -> Any:
    if isinstance(cell, str) and cell.startswith(('{"', '[{"', '["')):
        with suppress(ValueError):
            return json.loads(cell)
    return cell


def _doccano_row(cells: Cells, stem: str) -> list[Answer]:
    """Where members share one set of labels, the file is called `all`."""
    labels = cells["label"] if isinstance(cells["label"], list) else as_text(cells["label"]).split("#")
    post = {name: cell for name, cell in cells.items() if name not in ("label", "Comments")}
    return [Answer(post, "" if stem == "all" else stem, [("label", as_text(label)) for label in labels])]


def _potato_row(cells: Cells) -> list[Answer]:
    """It has a column for each option, named after the field and the option."""
    options = (
        (*name.removeprefix("labels.").partition(".")[::2], cell)
        for name, cell in cells.items()
        if name.split(".")[0] not in POTATO_OWN and "." in name
    )
    return [potato_answer(cells["instance_id"], cells["user_id"], options)]


def potato_answer(post: Any, person: Any, options: Iterable[tuple[str, str, Any]]) -> Answer:
    choices = [
        (field, as_text(value) if option == "select-one" else option)
        for field, option, value in options
        if as_text(value) and value is not False and option not in POTATO_TYPED and not option.startswith("_")
    ]
    return Answer({"id": post}, as_text(person), choices)
