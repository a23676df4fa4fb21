"""A row's label and votes, in the shapes that corpora give them."""

import json
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from annotation.importing.labels import LabelReader, shown
from annotation.importing.options import ImportOptions
from collection.files.columns import column_named, describe_columns, is_own_export, usual_column
from collection.files.rows import BadRow, Cells, DoubtfulRow, Table, as_text
from collection.records import is_storable
from tiebreak.errors import Refusal

KINDS = ("first", "tie-break", "extra")
MOST_VOTES = 1000
SET, UNSET = ("1", "1.0", "true", "yes", "x"), ("", "0", "0.0", "false", "no")

Answer = tuple[str, str]  # a column, and the value in it


class Ballot(NamedTuple):
    annotator: str
    label: str
    kind: str = "first"


class LabelColumns:
    """Which columns hold labels and votes."""

    def __init__(self, table: Table, options: ImportOptions, reader: LabelReader) -> None:
        self.table, self.reader = table, reader
        self.levels: dict[str, list[str]] = {}  # each has one column, or several that are one-hot
        self.votes: list[str] = []
        self.annotator = ""  # names the one voter of a row
        self.annotators = ""  # lists the voters, in the order of the one column of votes
        if not options.no_labels:
            self._find(options)
        has_kinds = self.annotator and all(cells.get("kind") in KINDS for cells in table.sample)
        self.kind = "kind" if has_kinds else ""
        self.absent_from = self.used.isdisjoint
        self.only_round = options.round if self.annotator and is_own_export(table) else ""

    def _find(self, options: ImportOptions) -> None:
        table = self.table
        for pattern in options.label_columns:
            columns = self._matching(pattern)
            self.levels[pattern if len(columns) > 1 else columns[0]] = columns
        self.votes = [column for pattern in options.votes_columns for column in self._matching(pattern)]
        if not self.levels and not self.votes:
            self._guess(bool(options.mapping))
        elif not self.votes and (votes := usual_column(table, "votes")) not in self.used:
            self.votes = [votes] if any("annotator" in str(cells.get(votes)) for cells in table.sample) else []
        named = column_named(table, options.annotator_column) if options.annotator_column else ""
        if options.no_votes:
            self.votes = []
        elif options.votes_columns and len(self.votes) == 1:
            self.annotators = named or usual_column(table, "annotators")
        elif self.levels and not self.used & {usual_column(table, "votes"), *options.votes_columns}:
            self.annotator = named or (usual_column(table, "annotator") if self.found else "")
            if self.annotator and not named and not is_own_export(table):
                table.notes.append(
                    f"Each label was taken for one vote by the person in column “{self.annotator}”. "
                    "If the labels are final, give --no-votes."
                )

    def _guess(self, mapped: bool) -> None:
        """JSON may bring either column in a later row, so they are looked for even if the sample lacks them."""
        table = self.table
        label, votes = usual_column(table, "label") or "label", usual_column(table, "votes") or "votes"
        answers = {answer for cells in table.sample for answer in _answers(cells, label)}
        meanings = [self.reader.meanings(*answer) for answer in answers]
        if mapped or any(meanings) or [] not in meanings:
            self.levels[label] = [label]
        else:
            table.notes.append(
                f"Column “{label}” holds none of this scheme's labels, so it was kept as metadata. "
                "To make labels of it, import the file again with --map VALUE=LABEL."
            )
        if all(_is_vote_list(cells.get(votes)) for cells in table.sample):
            self.votes = [votes]

    def _matching(self, pattern: str) -> list[str]:
        if pattern in self.table.columns or {"*", "?", "["}.isdisjoint(pattern):
            return [column_named(self.table, pattern)]
        if columns := [name for name in self.table.columns if fnmatchcase(name.casefold(), pattern.casefold())]:
            return columns
        raise Refusal(f"No column of {self.table.name} matches “{pattern}”. {describe_columns(self.table)}")

    @property
    def used(self) -> set[str]:
        levels = (column for columns in self.levels.values() for column in columns)
        return {*levels, *self.votes, self.annotator, self.annotators} - {""}

    @property
    def found(self) -> bool:
        return not self.used.isdisjoint(self.table.columns)

    def read(self, cells: Cells) -> tuple[str, list[Ballot]]:
        path = self.reader.path
        label = path(self._levels(cells))
        if not self.annotator:
            cast = self._cast(cells)
            votes = [Ballot(who, vote, kind) for who, kind, answer in cast if (vote := path((answer,)))]
        elif self.only_round and cells.get("round") != self.only_round:
            raise BadRow(f"It is a vote of another round, {shown(as_text(cells.get('round')))}: see --round.")
        else:
            ballot = Ballot(as_text(cells.get(self.annotator)), label, cells.get(self.kind) or "first")
            label, votes = "", [ballot] if label else []
        if votes:
            check_votes(votes)
        return label, votes

    def answers(self, cells: Cells) -> list[Answer]:
        """All in a row that has to be a label."""
        try:
            return [*self._levels(cells), *(answer for _, _, answer in self._cast(cells))]
        except BadRow:
            return []

    def _levels(self, cells: Cells) -> tuple[Answer, ...]:
        """One-hot columns answer with the names of those that are set."""
        answers: list[Answer] = []
        for level, columns in self.levels.items():
            if len(columns) > 1:
                answers.append((level, "+".join(name for name in columns if _is_set(cells.get(name), name))))
            else:
                answers += _answers(cells, level)
        return tuple(answers)

    def _cast(self, cells: Cells) -> Iterator[tuple[str, str, Answer]]:
        """The annotator, kind and answer of each vote in the vote columns."""
        for column in self.votes:
            cell = cells.get(column)
            if self.annotators:
                names, values = _listed(cells.get(self.annotators)), _listed(cell)
                if len(names) != len(values):
                    raise BadRow(f"It has {len(values)} votes for {len(names)} annotators.")
                yield from ((name, "first", (column, value)) for name, value in zip(names, values, strict=True))
            elif len(self.votes) > 1:
                yield column, "first", ("votes", as_text(cell))
            elif cell:
                try:
                    for vote in json.loads(cell) if isinstance(cell, str) else cell:
                        yield as_text(vote["annotator"]), vote.get("kind") or "first", (column, as_text(vote["label"]))
                except ValueError, KeyError, TypeError, RecursionError:
                    raise DoubtfulRow(
                        f"Column {shown(column)} is not a list of votes, each with an annotator and a label. "
                        "If another column lists the annotators, give --annotator-column."
                    ) from None


def _answers(cells: Cells, column: str) -> list[Answer]:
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
    if value not in SET and value not in UNSET:
        raise DoubtfulRow(f"One-hot column {shown(column)} holds {shown(value)}, not 0 or 1.")
    return value in SET


def check_votes(votes: list[Ballot]) -> None:
    names = {vote.annotator for vote in votes}
    if "" in names or not is_storable("".join(names)):
        raise BadRow("A vote has no readable annotator.")
    if len(names) < len(votes):
        raise BadRow("It has two votes by one annotator.")
    if any(vote.kind not in KINDS for vote in votes):
        raise BadRow(f"A vote's kind is not one of {', '.join(KINDS)}.")
    if len(votes) > MOST_VOTES:
        raise BadRow(f"It has more than {MOST_VOTES:,} votes.")
