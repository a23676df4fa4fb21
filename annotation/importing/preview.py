"""What an import would do, judged from the top of the file. It stores nothing."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from django.http import QueryDict

from annotation.importing.entries import Layout, labels_layout, lacks_header, posts_layout
from annotation.importing.forms import ColumnsForm, ReadingForm, guessed_columns, in_page_words
from annotation.importing.judgements import Answer
from annotation.importing.labels import LabelReader, UnknownLabel
from annotation.importing.options import ImportOptions
from annotation.schemes.loading import scheme_of
from annotation.schemes.tree import Scheme
from collection.files.exports import read_export
from collection.files.posts import stable_id
from collection.files.rows import BadRow, Rejected, as_text, plain_name
from collection.records import storable
from tiebreak.errors import Refusal
from tiebreak.projects.models import Project

SHOWN_ROWS = 8
SCANNED_ROWS = 100_000
MOST_VALUES = 60
NO_LABEL = "/"  # no path looks like this


class Meaning(NamedTuple):
    """A value that is not one of the scheme's labels, and what the manager says it means."""

    name: str  # of its form field
    column: str
    value: str
    rows: int
    label: str


@dataclass
class Preview:
    reading: ReadingForm
    columns: ColumnsForm | None = None
    options: ImportOptions | None = None  # set once they are complete
    shape: str = ""  # stands for the file's columns; when they change, they are guessed anew
    meanings: list[Meaning] = field(default_factory=list)
    rows: list[dict[str, Any]] = field(default_factory=list)
    metadata: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problem: str = ""


def preview_import(project: Project, files: list[Path], data: QueryDict) -> Preview:
    preview = Preview(ReadingForm(data))
    try:
        _fill(preview, project, files, data)
    except Refusal as refusal:
        preview.problem = storable(in_page_words(str(refusal)))
    preview.notes = [storable(in_page_words(note)) for note in preview.notes]
    return preview


def _fill(preview: Preview, project: Project, files: list[Path], data: QueryDict) -> None:
    preview.reading.is_valid()
    reading = preview.reading.cleaned_data | {"language": project.language}
    table, scheme = read_export(files[0], ImportOptions.among(reading)), scheme_of(project)
    if not data and lacks_header(table, LabelReader(scheme, {})):
        preview.reading, reading["no_header"] = ReadingForm({"no_header": True}), True
        table = read_export(files[0], ImportOptions.among(reading))
        preview.notes.append("The file seems to have no header, so its first row is read as a post.")
    preview.shape = stable_id(*table.columns)
    chosen = data if data.get("shape") == preview.shape else guessed_columns(table)
    rounds = list(project.rounds.order_by("pk").values_list("name", flat=True))
    preview.columns = ColumnsForm(chosen, table, len(scheme.levels), rounds)
    options = preview.columns.options(reading)

    reader = LabelReader(scheme, options.mapping)
    layouts = [posts_layout(files[0], options, reader), *(labels_layout(file, options, reader) for file in files[1:])]
    preview.meanings = _meanings(layouts, reader, data)
    for meaning in preview.meanings:
        if meaning.label:
            options.mapping[f"{meaning.column}:{meaning.value}"] = "" if meaning.label == NO_LABEL else meaning.label

    layout = posts_layout(files[0], options, LabelReader(scheme, options.mapping))
    preview.rows = [_row(layout, *row) for row in islice(layout.table.rows, SHOWN_ROWS)]
    taken = layout.posts.used | {layout.posts.time, layout.posts.language}
    filled = {column for cells in layout.table.sample for column in cells}
    preview.metadata = [column for column in layout.table.columns if column not in taken and column in filled]
    preview.notes += [*layout.table.notes, *layout.posts.notes()]
    if not layout.posts.text:
        preview.notes.append("With no text column, the labels go to posts that the project has already.")
    if all(meaning.label for meaning in preview.meanings):
        preview.options = options


def _meanings(layouts: list[Layout], reader: LabelReader, data: QueryDict) -> list[Meaning]:
    counts: Counter[Answer] = Counter()
    for layout in layouts:
        for row in islice(layout.table.rows, SCANNED_ROWS if layout.labels.found else 0):
            if not isinstance(row, Rejected):
                counts.update(layout.labels.answers(row[1]))
    foreign = sorted(answer for answer in counts if reader.meanings(*answer) == [])
    if len(foreign) > MOST_VALUES:
        raise Refusal(f"Column “{foreign[0][0]}” has {len(foreign):,} different values. Does it really hold labels?")
    meanings = []
    for column, value in foreign:
        name = f"means-{stable_id(column, value)}"
        label = data.get(name, _by_title(reader.scheme, value))
        label = label if label == NO_LABEL or label in reader.scheme.answers else ""
        meanings.append(Meaning(name, storable(column), storable(value), counts[column, value], label))
    return meanings


def _by_title(scheme: Scheme, value: str) -> str:
    """`Not_offensive` is the answer titled “Not offensive”."""
    return next((path for path, answer in scheme.answers.items() if plain_name(answer.title) == plain_name(value)), "")


def _row(layout: Layout, line: int, cells: Any) -> dict[str, Any]:
    if isinstance(cells, str):
        return {"line": line, "fault": in_page_words(cells)}
    shown = {"line": line, "text": storable(as_text(cells.get(layout.posts.text)))}
    try:
        entry = layout.entry(line, cells)
    except UnknownLabel:
        return shown | {"entry": {"post": layout.posts.post(cells), "label": "?"}}
    except BadRow as fault:
        return shown | {"fault": storable(in_page_words(str(fault)))}
    context = storable(as_text(entry.post.metadata.get(layout.context)))
    return shown | {"text": entry.post.text, "entry": entry, "context": context}
