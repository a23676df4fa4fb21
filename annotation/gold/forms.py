"""The choices of an export and of a release, for their pages."""

from typing import Any

from django import forms
from django.http import StreamingHttpResponse

from annotation.gold.downloads import export_response
from annotation.gold.filters import Filters, filter_choices
from annotation.gold.formats import FORMATS
from annotation.gold.releases import LONGEST_LICENCE, ReleaseOptions
from annotation.models import Snapshot
from annotation.schemes.loading import scheme_of
from tiebreak.projects.models import Project

WHAT = {"gold": "Gold labels, with votes", "votes": "Single votes", "posts": "All posts in the pool"}


class SnapshotField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def __init__(self, project: Project, empty_label: str) -> None:
        snapshots = project.snapshots.order_by("-pk")
        super().__init__(snapshots, empty_label=empty_label, required=False, label="From")

    def label_from_instance(self, snapshot: Snapshot) -> str:
        return f"Snapshot {snapshot.pk}: {snapshot.counts['gold']:,} gold labels"


class Ticks(forms.MultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def __init__(self, values: list[str], **options: Any) -> None:
        super().__init__(choices=[(value, value) for value in values], required=False, **options)


class ExportForm(forms.Form):
    what = forms.ChoiceField(label="Rows", choices=WHAT)
    format = forms.ChoiceField(choices={name: format.title for name, format in FORMATS.items()})
    verbatim = forms.BooleanField(
        label="Verbatim, for scripts",
        required=False,
        help_text="Otherwise a CSV or TSV cell that a spreadsheet would run as a formula gets an apostrophe in front.",
    )

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.project = project
        self.fields["snapshot"] = SnapshotField(project, "The project as it is now")
        choices = filter_choices(project, scheme_of(project))
        self.fields |= {name: Ticks(values) for name, values in choices.items()}
        self.filters = [self[name] for name, values in choices.items() if len(values) > 1]

    def response(self) -> StreamingHttpResponse:
        data = self.cleaned_data
        chosen = data["what"], data["format"], data["snapshot"], Filters.among(data), data["verbatim"]
        return export_response(self.project, *chosen)


class ReleaseForm(forms.Form):
    licence = forms.CharField(
        required=False, max_length=LONGEST_LICENCE, help_text="Such as cc-by-4.0. Left empty, the card marks it to do."
    )
    no_mask = forms.BooleanField(label="Leave handles, e-mail addresses, phone numbers and URLs", required=False)
    keep_ids = forms.BooleanField(label="Keep ids that may name an author", required=False)

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["snapshot"] = SnapshotField(project, "A new snapshot of the project")
        self.fields["ids_only"] = Ticks(
            sorted(project.origins.values_list("name", flat=True).distinct()),
            label="Sources that go out as ids only",
            help_text="Posts that are known to come from X always do. Tick a plain file of them here.",
        )

    def options(self) -> ReleaseOptions:
        data = self.cleaned_data
        return ReleaseOptions(not data["no_mask"], data["keep_ids"], data["ids_only"], data["licence"])
