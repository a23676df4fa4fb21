"""The votes in another tool's export. Its fields may have any names, and their answers come in any order."""

from annotation.importing.judgements import Answer, Ballot, LabelColumns, check_votes
from annotation.importing.labels import UnknownLabel, shown
from annotation.importing.options import ImportOptions
from collection.files.columns import column_named
from collection.files.rows import Cells, DoubtfulRow, as_text

VOTES = (
    "Each person's answer is kept as their vote. So that nobody breaks their own tie, say which member each of them "
    "is, on the Import page or with the command “identify”."
)
FINAL = "Its labels are taken as final, not as anyone's votes."
MOST_REMEMBERED = 10_000


class ToolColumns(LabelColumns):
    """Unless fields are named, a vote is made of every choice that is one of the scheme's answers.

    Other choices are passed over only where the label is whole without them. Otherwise they may be its missing part.
    """

    def _find(self, options: ImportOptions) -> None:
        table, reader = self.table, self.reader
        reader.learn_titles()
        self.chosen = {column for pattern in options.label_columns for column in self._matching(pattern)}
        self.annotator = column_named(table, options.annotator_column or "annotator")
        self.final = options.no_votes
        self.passed_over: set[str] = set()
        self.labels: dict[tuple[Answer, ...], str] = {}
        # In a flat export, what is not known for a field of the label stays as metadata.
        fields = {answer[0] for cells in table.sample for answer in self._choices(cells) if reader.meanings(*answer)}
        self.levels = {field: [field] for field in self.chosen or fields}
        named = not self.final and any(cells[self.annotator] for cells in table.sample if self.annotator in cells)
        table.notes.insert(0, f"This is an export from {table.tool}. " + (VOTES if named else FINAL))

    def _choices(self, cells: Cells) -> list[Answer]:
        choices: list[Answer] = getattr(cells, "choices", [])
        return [answer for answer in choices if answer[0] in self.chosen] if self.chosen else choices

    def _path(self, answers: list[Answer]) -> str:
        def depth(answer: Answer) -> int:
            return min((path.count("/") for path in self.reader.meanings(*answer) or ()), default=0)

        return self.reader.path(tuple(sorted(answers, key=depth)))

    def answers(self, cells: Cells) -> list[Answer]:
        choices = self._choices(cells)
        known = [answer for answer in choices if self.reader.meanings(*answer)]
        try:
            is_whole = self._path(known) in self.reader.scheme.leaves
        except DoubtfulRow:
            return known
        return known if is_whole and not self.chosen else choices

    def _label(self, cells: Cells) -> str:
        answers = self.answers(cells)
        try:
            label = self._path(answers)
        except UnknownLabel as fault:
            raise UnknownLabel(f"{fault} If that column is no part of the label, give --label-column.") from None
        except DoubtfulRow as fault:
            raise DoubtfulRow(f"{fault} To leave such votes out, give --reject-doubtful.") from None
        for field, value in () if label else answers:  # an option called “None” may well mean “not offensive”
            if not self.reader.is_mapped(field, value):
                raise UnknownLabel(f"Column {shown(field)} holds {shown(value)}, which is not a label of this scheme.")
        for field, value in self._choices(cells):
            if field not in self.passed_over and self.reader.meanings(field, value) == []:
                self.passed_over.add(field)
                self.table.notes.append(f"Values of {shown(field)} that are not labels here are no part of the votes.")
        return label

    def read(self, cells: Cells) -> tuple[str, list[Ballot]]:
        if (choices := tuple(self._choices(cells))) not in self.labels:
            if len(self.labels) > MOST_REMEMBERED:
                self.labels.clear()
            self.labels[choices] = self._label(cells)
        label, person = self.labels[choices], as_text(cells.get(self.annotator))
        if self.final or not person or not label:
            return label, []
        check_votes(votes := [Ballot(person, label)])
        return "", votes
