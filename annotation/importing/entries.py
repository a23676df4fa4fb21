"""From a file to entries: a post, with its label, votes and split."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from annotation.importing.judgements import Ballot, LabelColumns
from annotation.importing.labels import NO_ANSWER, LabelReader, UnknownLabel, shown
from annotation.importing.moving import ToolColumns
from annotation.importing.options import ImportOptions
from collection.files.columns import HEADER_NAMES, column_named, is_own_export, usual_column
from collection.files.exports import read_export
from collection.files.platforms import X_COLUMNS, XPost
from collection.files.posts import PostColumns, stable_id
from collection.files.rows import BadRow, Cells, DoubtfulRow, Reading, Table, as_text, has_name
from collection.files.tables import read_table
from collection.records import LONGEST_ID, PostRecord
from tiebreak.errors import Refusal

SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
SPLITS |= dict.fromkeys(("dev", "development", "val", "valid", "validation"), "dev") | dict.fromkeys(NO_ANSWER, "")


@dataclass(slots=True)
class Entry:
    """A post without text stands for one that the project has, or that another file brings."""

    file: str
    line: int
    post: PostRecord
    label: str
    votes: list[Ballot]
    copies: int  # of its text so far, if its id is made from that; otherwise 0
    known: int = 0  # the post's key in the database


class Layout:
    """Which columns of a table hold what."""

    def __init__(self, table: Table, options: ImportOptions, reader: LabelReader) -> None:
        self.table, self.options = table, options
        ids = None if options.no_ids else options.id_columns
        self.posts = PostColumns(table, options.text_column, ids, options.author_column)
        if not table.sample:
            self.posts.require_text()
        self.labels = (ToolColumns if table.tool and not options.no_labels else LabelColumns)(table, options, reader)
        self.has_ids = any(column in table.columns for column in self.posts.ids)
        if not (self.has_ids and self.labels.found):  # ids and labels alone are for posts that the project has
            self.posts.require_text()
        self.split = usual_column(table, "split") or "split"
        if not any(as_text(cells.get(self.split)).lower() in SPLITS for cells in table.sample):
            self.split = ""  # such as the number of a fold
        self.posts.used |= self.labels.used | {self.split, self.labels.kind, "annotator" if table.tool else ""}
        if self.labels.annotator and is_own_export(table):
            self.posts.used |= {"guideline", "suggestion", "seconds"}  # true of one vote, not of the post
        if is_own_export(table):
            spelt_out = (f"level_{name.lower()}" for name in reader.scheme.levels)
            self.posts.used |= {*spelt_out, "distribution", "suggested"}  # they follow from the label and the votes
        self.context = column_named(table, options.context_column) if options.context_column else ""
        if self.context:
            self.posts.keep(self.context)

    @property
    def platform(self) -> str:
        """Posts of `x` can be checked there again. An `x-file` holds posts from X, but perhaps not under their ids."""
        from_x = [isinstance(cells, XPost) for cells in self.table.sample]
        if all(from_x) and self.posts.ids == ["id"] and not self.options.id_prefix:
            return "x"
        return "x-file" if any(from_x) or any(name.startswith(X_COLUMNS) for name in self.table.columns) else "file"

    def entry(self, line: int, cells: Cells) -> Entry:
        post = self.posts.post(cells)
        label, votes = ("", []) if self.labels.absent_from(cells) else self.labels.read(cells)
        copies = 0
        if not post.id:
            if not post.text:
                raise BadRow("It has no id.")
            post.id, copies = stable_id(post.text), int(not self.labels.annotator)
        if prefix := self.options.id_prefix:
            post.id = prefix + post.id
            if len(post.id) > LONGEST_ID:
                raise BadRow(f"Its id is longer than {LONGEST_ID} characters.")
        post.split = self.options.split or (_split(cells[self.split]) if self.split in cells else "")
        return Entry(self.table.name, line, post, label, votes, copies)

    def advice(self, fault: BadRow) -> str:
        """What to add to a fault that stops the import."""
        if not isinstance(fault, UnknownLabel):
            return ""
        reader = self.labels.reader
        unknown = reader.unknown(answer for cells in self.table.sample for answer in self.labels.answers(cells))
        listed = f" Unknown values include {', '.join(map(shown, unknown[:12]))}." if len(unknown) > 1 else ""
        return f"{listed} Say what each means with --map VALUE=LABEL, from {', '.join(reader.scheme.answers)}."


def _split(cell: Any) -> str:
    value = as_text(cell).lower()
    if value not in SPLITS:
        raise DoubtfulRow(f"Its split is {shown(value)}, not train, dev or test; --split overrides the column.")
    return SPLITS[value]


def posts_layout(path: Path, options: ImportOptions, reader: LabelReader) -> Layout:
    layout = Layout(read_export(path, options, options.named_columns), options, reader)
    by_number = options.text_column.isdecimal() and options.text_column not in layout.table.columns
    if by_number and not options.no_header and lacks_header(layout.table, reader):
        raise Refusal(
            f"The first row of {layout.table.name} looks like a post, not a header. Give --no-header, or name the text "
            "column by its header."
        )
    if by_number and not options.no_header and _has_unknown_header(layout.table):
        layout.table.notes.append("The header has no usual name. If that row is a post, give --no-header.")
    return layout


def _has_unknown_header(table: Table) -> bool:
    return table.format in ("csv", "excel") and not has_name(table.columns, HEADER_NAMES)


def lacks_header(table: Table, reader: LabelReader) -> bool:
    """Taken for a header, the first post would be lost."""
    if not _has_unknown_header(table):
        return False
    names = [name for number, name in enumerate(table.columns, 1) if name != str(number)]
    repeated = any(as_text(cells[name]) == name for cells in table.sample for name in names)
    return repeated or any(name.count(" ") > 3 or reader.meanings("", name) for name in names)


def labels_layout(path: Path, options: ImportOptions, reader: LabelReader) -> Layout:
    """A file of labels has ids and then levels, unless a header says otherwise."""
    own = ImportOptions(mapping=options.mapping, id_prefix=options.id_prefix, round=options.round)
    with suppress(Refusal):  # a file without a header may make no sense when it is read with one
        if (export := read_export(path, Reading())).tool:
            return Layout(export, own, reader)
    deepest = str(1 + len(reader.scheme.levels))  # few rows may reach this column
    table = read_table(path, Reading(format="csv" if path.suffix == ".txt" else "", no_header=True), [deepest])
    if table.format in ("csv", "excel") and table.sample and _starts_with_header(table, reader):
        table = read_table(path, Reading(format=table.format))
    if len(table.columns) < 2:
        raise Refusal(f"{table.name} needs an id and a label in each row.")
    own.id_columns = [usual_column(table, "id") or table.columns[0]]
    others = {*own.id_columns, *(usual_column(table, role) for role in ("text", "annotator", "split"))}
    if not usual_column(table, "votes"):
        label = usual_column(table, "label")
        own.label_columns = [label] if label else [column for column in table.columns if column not in others]
    return Layout(table, own, reader)


def _starts_with_header(table: Table, reader: LabelReader) -> bool:
    top = [[as_text(cell) for cell in cells.values()] for cells in table.sample[:5]]
    key, *values = top[0]
    is_data = any(map(str.isdigit, key)) or any(reader.meanings("", value) for value in values)
    return not is_data or any(has_name(row, HEADER_NAMES) for row in top)
