from pathlib import Path
from typing import Any

from django import forms
from django.utils.text import get_valid_filename

from annotation.sampling.examples import Examples, read_examples
from modeling.detection.control import Options
from modeling.detection.examples import typed_examples
from modeling.models import Detection
from tiebreak.errors import Refusal
from tiebreak.files import on_disk
from tiebreak.projects.models import Project

LARGEST_UPLOAD = 50 * 10**6


class DetectionForm(forms.Form):
    """A field that is left empty takes the default of `Options`."""

    positives = forms.FileField(
        label="A file of offensive posts", required=False, help_text="One a line, or a table with a column “text”."
    )
    examples = forms.CharField(
        label="Or paste them, one a line", required=False, widget=forms.Textarea({"rows": 3, "dir": "auto"})
    )
    lexicon = forms.ChoiceField(required=False)
    follow = forms.ChoiceField(label="Posts to read", required=False)
    send = forms.IntegerField(
        label="Flags for the annotators",
        required=False,
        min_value=0,
        initial=0,
        help_text="The highest scores are queued. While it follows a source, it keeps this many waiting.",
    )
    round = forms.ChoiceField(required=False)
    method = forms.ChoiceField(choices=Detection.Method.choices, required=False)
    minutes = forms.FloatField(label="Minutes in a session", required=False, min_value=0, initial=Options.minutes)
    size = forms.IntegerField(label="Posts in a session, where they have no time", required=False, initial=Options.size)

    def __init__(self, project: Project, data: Any = None, files: Any = None) -> None:
        super().__init__(data, files)
        self.project = project
        lexicons, sources, rounds = (
            list(rows.order_by("pk").values_list("name", flat=True))
            for rows in (project.lexicons, project.sources, project.rounds)
        )
        choices = {
            "lexicon": [*((name, name) for name in lexicons), ("", "None")],
            "follow": [("", "The stored pool, once"), *((name, f"Follow “{name}”") for name in sources)],
            "round": [(name, name) for name in rounds],
        }
        for name, offered in choices.items():
            self.fields[name] = forms.ChoiceField(choices=offered, required=False, label=self.fields[name].label)
        self.initial["lexicon"] = choices["lexicon"][0][0]

    def options(self) -> Options:
        given = {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}
        return Options(**{name: given[name] for name in given.keys() & Options.__annotations__})

    def given_examples(self) -> Examples:
        typed, upload = typed_examples(self.cleaned_data["examples"].split("\n")), self.cleaned_data["positives"]
        if not upload:
            return typed
        if upload.size > LARGEST_UPLOAD:
            raise Refusal(f"A file of examples has at most {LARGEST_UPLOAD // 10**6} MB.")
        with on_disk(upload, get_valid_filename(f"examples{Path(upload.name).suffix[:10]}")) as path:
            read = read_examples(self.project, path)
        return Examples(read.posts + typed.posts, read.notes)
