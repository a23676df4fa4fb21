"""From a table's rows to entries: a post, with its label, votes and split."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from annotation.importing.labels import LabelReader, UnknownLabel, shown
from annotation.importing.options import ImportOptions
from collection.files.columns import column_named, describe_columns, usual_column
from collection.files.posts import BadRow, DoubtfulRow, PostColumns, is_own_export, stable_id
from collection.files.rows import Cells, Table, as_text
from collection.records import LONGEST_ID, PostRecord
from tiebreak.errors import Refusal

KINDS = ("first", "tie-break", "extra")
MOST_VOTES = 1000
SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test", "": ""}
SPLITS |= dict.fromkeys(("dev", "development", "val", "valid", "validation"), "dev")


class Ballot(NamedTuple):
    annotator: str
    label: str
    kind: str = "first"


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

    def __init__(self, table: Table, options: ImportOptions, labels: LabelReader) -> None:
        self.table, self.options, self.reader = table, options, labels
        self.columns = PostColumns.find(table, options.text_column, options.id_columns, options.author_column)
        self.groups: dict[str, list[str]] = {}  # one-hot columns, by the pattern that names them
        self.labels: list[str] = []
        self.votes: list[str] = []
        self.annotator = ""
        if not options.no_labels:
            self._find_labels()
        if options.no_ids:
            self.columns.used -= set(self.columns.ids)
            self.columns.ids = []
        self.has_ids = bool(self.columns.ids) and self.columns.ids[0] in table.columns
        if not (table.sample and self.has_ids and (self.labels or self.votes) and self._is_only_labels()):
            self.columns.require_text(table)
        self.split = usual_column(table, "split") or "split"
        if not any(as_text(cells.get(self.split)).lower() in SPLITS for cells in table.sample):
            self.split = ""  # such as the number of a fold
        self.kind = "kind" if self.annotator and all(row.get("kind") in KINDS for row in table.sample) else ""
        self.one_round = bool(self.annotator) and is_own_export(table)
        self.context = column_named(table, options.context_column) if options.context_column else ""
        self.columns.used |= {*self.labels, *self.votes, self.annotator, self.split, self.kind}
        self.columns.used |= {column for group in self.groups.values() for column in group}
        if is_own_export(table):
            self.columns.used |= {"sample", "guideline", "suggestion", "seconds"}
        if self.context:
            self.columns.keep(self.context)

    def _find_labels(self) -> None:
        table, options = self.table, self.options
        self.labels = [self._label_column(column) for column in options.label_columns]
        self.votes = [column for pattern in options.votes_columns for column in self._matching(pattern)]
        if not self.labels and not self.votes:
            label, votes = usual_column(table, "label") or "label", usual_column(table, "votes") or "votes"
            meanings = [self.reader.meanings(*answer) for cells in table.sample for answer in _levels(cells, label)]
            if any(meanings) or [] not in meanings or options.mapping:
                self.labels = [label]
            else:
                table.notes.append(f"Column “{label}” holds none of this scheme's labels; --map says what they mean.")
            if all(_is_vote_list(cells.get(votes)) for cells in table.sample):
                self.votes = [votes]
        if options.annotator_column:
            self.annotator = column_named(table, options.annotator_column)
        elif len(options.votes_columns) == 1 or (not options.votes_columns and set(self.labels) != {"label"}):
            self.annotator = usual_column(table, "annotator") if self.labels or options.votes_columns else ""
        elif not options.votes_columns and "label" in table.columns and "votes" not in table.columns:
            self.annotator = usual_column(table, "annotator")
        self.parallel = bool(self.annotator and options.votes_columns)
        self.row_is_vote = bool(self.annotator) and not self.parallel
        named = options.label_columns or options.votes_columns or usual_column(table, "label")
        if (options.mapping or options.annotator_column) and not named and not usual_column(table, "votes"):
            self.needs_labels = True

    parallel = row_is_vote = needs_labels = False

    def _is_only_labels(self) -> bool:
        """Whether the file may be one of labels for known posts, rather than posts whose text we cannot find."""
        return bool(set(self.table.columns) & {*self.labels, *self.votes} or self.groups)

    def _matching(self, pattern: str) -> list[str]:
        if pattern not in self.table.columns and not {"*", "?", "["}.isdisjoint(pattern):
            if columns := [name for name in self.table.columns if fnmatchcase(name.casefold(), pattern.casefold())]:
                return columns
            raise Refusal(f"No column of {self.table.name} matches “{pattern}”. {describe_columns(self.table)}")
        return [column_named(self.table, pattern)]

    def _label_column(self, pattern: str) -> str:
        columns = self._matching(pattern)
        if len(columns) == 1:
            return columns[0]
        self.groups[pattern] = columns
        return pattern

    def answers(self, cells: Cells) -> tuple[tuple[str, str], ...]:
        """The label columns and their values. A group of one-hot columns has the names of those that are set."""
        answers: list[tuple[str, str]] = []
        for column in self.labels:
            if group := self.groups.get(column):
                answers.append((column, "+".join(name for name in group if _is_set(cells.get(name), name))))
            elif column in cells:
                answers += _levels(cells, column)
        return tuple(answers)

    def cast(self, cells: Cells) -> Iterator[tuple[str, str, str, str]]:
        """The annotator, kind, column and value of each vote in the vote columns."""
        for column in self.votes:
            cell = cells.get(column)
            if self.parallel:
                names, values = _listed(cells.get(self.annotator)), _listed(cell)
                if len(names) != len(values):
                    raise BadRow(f"It has {len(values)} votes for {len(names)} annotators.")
                yield from ((name, "first", column, value) for name, value in zip(names, values, strict=True))
            elif len(self.votes) > 1:
                yield column, "first", "", as_text(cell)
            elif cell:
                try:
                    for vote in json.loads(cell) if isinstance(cell, str) else cell:
                        yield as_text(vote["annotator"]), vote.get("kind") or "first", column, as_text(vote["label"])
                except (ValueError, KeyError, TypeError, RecursionError):
                    raise DoubtfulRow(
                        f"Column {shown(column)} is not a list of votes, each with an annotator and a label. "
                        "If another column lists the annotators, give --annotator-column."
                    ) from None

    def values(self, cells: Cells) -> list[tuple[str, str]]:
        """Every column and value of a row that has to be a label."""
        try:
            return [*self.answers(cells), *((column, value) for _, _, column, value in self.cast(cells))]
        except BadRow:
            return []

    def entry(self, line: int, cells: Cells) -> Entry:
        post = self.columns.post(cells)
        label, votes = self._judgements(cells)
        copies = 0
        if not post.id:
            if not post.text:
                raise BadRow("It has no id.")
            post.id, copies = stable_id(post.text), int(not self.row_is_vote)
        if prefix := self.options.id_prefix:
            post.id = prefix + post.id
            if len(post.id) > LONGEST_ID:
                raise BadRow(f"Its id is longer than {LONGEST_ID} characters.")
        post.split = self.options.split or (self._split(cells[self.split]) if self.split in cells else "")
        return Entry(self.table.name, line, post, label, votes, copies)

    def _judgements(self, cells: Cells) -> tuple[str, list[Ballot]]:
        path = self.reader.path
        label = path(self.answers(cells))
        if self.row_is_vote:
            if self.one_round and cells.get("round") != self.options.round:
                raise BadRow(f"It is a vote of another round, {shown(as_text(cells.get('round')))}: see --round.")
            kind = cells.get(self.kind) or "first"
            label, votes = "", [Ballot(as_text(cells.get(self.annotator)), label, kind)] if label else []
        else:
            cast = self.cast(cells)
            votes = [Ballot(who, vote, kind) for who, kind, column, value in cast if (vote := path(((column, value),)))]
        if votes:
            _check(votes)
        return label, votes

    def _split(self, cell: Any) -> str:
        value = as_text(cell).lower()
        if value not in SPLITS:
            raise DoubtfulRow(f"Its split is {shown(value)}, not train, dev or test; --split overrides the column.")
        return SPLITS[value]

    def advice(self, fault: DoubtfulRow) -> str:
        """What to add to a fault that stops the import."""
        if not isinstance(fault, UnknownLabel):
            return ""
        unknown = self.reader.unknown(value for cells in self.table.sample for value in self.values(cells))
        listed = f" Unknown values include {', '.join(map(shown, sorted(unknown)[:12]))}." if len(unknown) > 1 else ""
        return f"{listed} Say what each means with --map VALUE=LABEL, from {', '.join(self.reader.scheme.answers)}."


def _levels(cells: Cells, column: str) -> list[tuple[str, str]]:
    cell = cells.get(column)
    return [(column, as_text(value)) for value in cell] if isinstance(cell, list) else [(column, as_text(cell))]


def _listed(cell: Any) -> list[str]:
    """A JSON list, or values between commas, perhaps as Python prints a list."""
    if isinstance(cell, list):
        return [as_text(value) for value in cell]
    return [value.strip(" '\"") for value in text.split(",")] if (text := as_text(cell).strip("[]")) else []


def _is_vote_list(cell: Any) -> bool:
    """On many sites `votes` is a count."""
    return cell in (None, "") or isinstance(cell, list) or (isinstance(cell, str) and cell.startswith("["))


def _is_set(cell: Any, column: str) -> bool:
    value = as_text(cell).lower()
    if value not in ("", "0", "0.0", "false", "no", "1", "1.0", "true", "yes", "x"):
        raise DoubtfulRow(f"One-hot column {shown(column)} holds {shown(value)}, not 0 or 1.")
    return value in ("1", "1.0", "true", "yes", "x")


def _check(votes: list[Ballot]) -> None:
    names = {vote.annotator for vote in votes}
    if "" in names or not "".join(names).replace("\u200c", "").isprintable():
        raise BadRow("A vote has no readable annotator.")
    if len(names) < len(votes):
        raise BadRow("It has two votes by one annotator.")
    if any(vote.kind not in KINDS for vote in votes):
        raise BadRow(f"A vote's kind is not one of {', '.join(KINDS)}.")
    if len(votes) > MOST_VOTES:
        raise BadRow(f"It has more than {MOST_VOTES:,} votes.")
