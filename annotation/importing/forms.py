"""The import options as a form. Its fields follow the columns of the file."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from django import forms

from annotation.importing.options import ImportOptions
from collection.files.columns import usual_column
from collection.files.rows import DELIMITERS, Table, as_text, plain_name
from collection.models import Split

LEVEL_NAMES = re.compile(r"(subtask|level|label|task)[abc]")
LABEL_NAMES = ("labels", "class", "labelgold", "goldlabel", "hardlabel", "gold", "category")
# What the page calls the options that messages name.
FIELD_NAMES = {
    "--text-column": "Text",
    "--id-column": "Id",
    "--no-ids": "Id: none",
    "--id-prefix": "Id prefix",
    "--label-column": "Label",
    "--annotator-column": "Annotator",
    "--no-votes": "Annotator: none",
    "--map VALUE=LABEL": "What the labels mean",
    "--map": "What the labels mean",
    "--split": "Split",
    "--round": "Round",
    "--no-header": "The first row is a post",
    "--encoding": "Encoding",
    "--quoting csv": "Quotation marks: CSV quoting",
    "--quoting none": "Quotation marks: part of the texts",
    "--sheet": "Sheet",
    "--reject-doubtful": "Reject doubtful rows and go on",
}


def in_page_words(message: str) -> str:
    message = re.sub("|".join(FIELD_NAMES), lambda option: f"“{FIELD_NAMES[option[0]]}”", message)
    return re.sub(r"\b([Gg])ive “", lambda verb: "Set “" if verb[1] == "G" else "set “", message)


def _choice(label: str, choices: Iterable[tuple[str, str]], help_text: str = "") -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=list(choices), required=False, help_text=help_text)


AUTOMATIC = ("", "Automatic")
NO_COLUMN = "-"


class ReadingForm(forms.Form):
    no_header = forms.BooleanField(label="The first row is a post", required=False)
    format = _choice(
        "Format", [AUTOMATIC, ("csv", "CSV or TSV"), ("jsonl", "JSON Lines"), ("lines", "One post a line")]
    )
    delimiter = _choice("Delimiter", [AUTOMATIC, *((name, name.title()) for name in DELIMITERS)])
    quoting = _choice("Quotation marks", [AUTOMATIC, ("csv", "CSV quoting"), ("none", "Part of the texts")])
    encoding = forms.CharField(required=False, max_length=30, widget=forms.TextInput({"placeholder": "Automatic"}))
    sheet = forms.CharField(required=False, max_length=100, widget=forms.TextInput({"placeholder": "Automatic"}))


class ColumnsForm(forms.Form):
    """Columns are posted by number, since a name may hold anything."""

    id_prefix = forms.CharField(required=False, max_length=50, help_text="Keeps apart files whose ids overlap.")
    split = _choice("Split", [("", "As in the file, or drawn"), *Split.choices])
    strategy = _choice(
        "Collected",
        [("unknown", "In an unknown way"), ("random", "At random"), ("keyword", "By keywords")],
        "Posts found by keywords are no random pool.",
    )
    more_mapping = forms.CharField(
        label="More meanings",
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="VALUE=LABEL, one a line, for values that the preview did not reach.",
    )
    reject_doubtful = forms.BooleanField(
        label="Reject doubtful rows and go on",
        required=False,
        help_text="Otherwise an unknown label or a clashing id stops the import.",
    )

    def __init__(self, data: Any, table: Table, levels: int, rounds: list[str]) -> None:
        super().__init__(data)
        self.table, self.levels = table, [f"level_{n}" for n in range(levels)]
        self.names = {str(n): name for n, name in enumerate([*table.columns, *_one_hot_groups(table)], 1)}
        columns = list(self.names.items())[: len(table.columns)]
        none = ("", "None")
        self.fields["text"] = _choice("Text", [none, *columns])
        self.fields["id"] = _choice("Id", [("", "None: make ids from the texts"), *columns])
        for number, name in enumerate(self.levels):
            title = f"Label, level {chr(ord('A') + number)}" if number else "Label"
            first = [("", "All that fit the scheme"), (NO_COLUMN, "None")] if table.tool and not number else [none]
            self.fields[name] = _choice(title, [*first, *self.names.items()])
        self.fields["annotator"] = _choice("Annotator", [none, *columns], "If the labels are single votes.")
        self.fields["context"] = _choice("Context", [("", "No change"), *columns], "Annotators see it beside a post.")
        self.fields["author"] = _choice("Author", [AUTOMATIC, *columns], "Stored only as a keyed hash.")
        self.fields["round"] = _choice("Round", [(name, name) for name in rounds], "It takes the labels and votes.")
        for name, title, help_text in (
            ("votes", "Columns of votes", "One that lists them all, or one for each annotator."),
            ("more_ids", "More columns of the id", "If it takes several to tell posts apart."),
        ):
            self.fields[name] = forms.MultipleChoiceField(
                label=title, choices=columns, required=False, help_text=help_text
            )

    def options(self, reading: dict[str, Any]) -> ImportOptions:
        """Whatever is not a valid choice counts as not given."""
        self.is_valid()
        data = self.cleaned_data

        def columns(*numbers: str | None) -> list[str]:
            return [self.names[number] for number in numbers if number and number != NO_COLUMN]

        options = ImportOptions.among(reading | data)
        for role in ("text", "annotator", "context", "author"):
            setattr(options, f"{role}_column", "".join(columns(data.get(role))))
        options.id_columns = list(dict.fromkeys(columns(data.get("id"), *data.get("more_ids", ()))))
        options.label_columns = columns(*map(data.get, self.levels))
        options.votes_columns = columns(*data.get("votes", ()))
        options.no_ids = not options.id_columns
        automatic = self.table.tool and data.get(self.levels[0]) != NO_COLUMN
        options.no_labels = not (options.label_columns or options.votes_columns or automatic)
        options.no_votes = not (options.votes_columns or options.annotator_column)
        pairs = (line.rpartition("=") for line in data.get("more_mapping", "").splitlines())
        options.mapping = {value.strip(): label.strip() for value, equals, label in pairs if equals}
        return options


def guessed_columns(table: Table) -> dict[str, Any]:
    """The form's first values. They go further than the command's guesses, since someone is looking."""
    numbers = {name: str(n) for n, name in enumerate(table.columns, 1)}
    text, key = usual_column(table, "text"), usual_column(table, "id")
    if table.tool:
        return {
            "text": numbers.get(text),
            "id": numbers.get(key),
            "annotator": numbers.get("annotator"),
            "round": "main",
        }
    if not text and not key and table.columns:
        text = max(table.columns, key=lambda name: sum(as_text(row.get(name)).count(" ") for row in table.sample))
    plain = {plain_name(name): name for name in table.columns}
    labels = [plain[name] for name in ("label", *LABEL_NAMES) if name in plain][:1]
    levels = sorted(name for name in table.columns if LEVEL_NAMES.fullmatch(plain_name(name))) or labels
    guess: dict[str, Any] = {"text": numbers.get(text), "id": numbers.get(key), "round": "main"}
    guess |= {f"level_{n}": numbers[name] for n, name in enumerate(levels)}
    votes = usual_column(table, "votes")
    if votes and any(as_text(row.get(votes)).startswith("[") for row in table.sample):
        return guess | {"votes": [numbers[votes]]}
    return guess | {"annotator": numbers.get(usual_column(table, "annotator")) if levels else None}


def _one_hot_groups(table: Table) -> list[str]:
    """Such as `type.*`, for columns of 0 and 1 named `type.sexist` and `type.racist`."""
    flags = [name for name in table.columns if {as_text(row.get(name)) for row in table.sample} <= {"0", "1", ""}]
    stems = Counter(stem[0] for name in flags if (stem := re.match(r"[\w ]+\.|[^\W_]+[_:-]", name)))
    return [f"{stem}*" for stem, count in stems.items() if count > 1]
