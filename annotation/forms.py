"""Forms that a page and the API share, so that their rules are written once."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.core.validators import URLValidator, validate_email

from annotation.models import Protection
from annotation.protection import protection_of
from annotation.schemes.loading import PRESETS, preset
from tiebreak.projects.models import Project


def preset_choices() -> list[tuple[str, str]]:
    schemes = {name: preset(name)[0] for name in PRESETS}
    return [(name, f"{scheme.data['name']}: {', '.join(scheme.leaves)}") for name, scheme in schemes.items()]


class ProjectForm(forms.Form):
    name = forms.CharField(max_length=120, widget=forms.TextInput(attrs={"autofocus": True, "dir": "auto"}))
    slug = forms.CharField(label="Short name", help_text="For addresses and commands: Latin letters, digits, - and _.")
    language = forms.CharField(initial="en", help_text="Of the posts: a code such as en, fa or ta.")
    scheme = forms.ChoiceField(choices=preset_choices, initial=PRESETS[0], widget=forms.RadioSelect)
    dev_percent = forms.IntegerField(label="Dev split, %", initial=10)
    test_percent = forms.IntegerField(label="Test split, %", initial=20, help_text="The rest is for training.")


class GuidelineForm(forms.Form):
    text = forms.CharField(
        label="Guidelines",
        max_length=200_000,
        widget=forms.Textarea({"rows": 24, "dir": "auto"}),
        help_text="Markdown: headings, lists, tables and links. Each answer's definition comes from the scheme.",
    )
    change = forms.CharField(
        label="What is new",
        max_length=500,
        widget=forms.TextInput({"dir": "auto"}),
        help_text="Annotators are shown this between two posts.",
    )
    rounds: Any = forms.ModelMultipleChoiceField(
        None, required=False, widget=forms.CheckboxSelectMultiple, label="Rounds that follow it from now on"
    )
    based_on = forms.IntegerField(widget=forms.HiddenInput)


class ProtectionForm(forms.ModelForm):  # type: ignore[type-arg]
    consent_text = forms.CharField(
        required=False,
        max_length=50_000,
        widget=forms.Textarea({"rows": 8, "dir": "auto"}),
        help_text="Markdown. Nobody gets a post before agreeing to it, and any change asks everyone again.",
    )
    support_url = forms.CharField(
        label="Support link",
        required=False,
        max_length=400,
        help_text="A web or email address where annotators find help. It is always on their screen.",
    )
    daily_limit = forms.IntegerField(
        required=False, min_value=1, max_value=100_000, help_text="Answers per person and day. Skips do not count."
    )
    context_column = forms.ChoiceField(
        required=False, help_text="Shown above each post, such as the post it replies to. No other column ever is."
    )

    class Meta:
        model = Protection
        fields = ["consent_text", "support_url", "daily_limit"]

    def __init__(self, data: Any, project: Project) -> None:
        super().__init__(data, instance=protection_of(project), initial={"context_column": project.context_column})
        choices = [("", "None"), *((name, name) for name in _columns_of(project))]
        self.fields["context_column"].choices = choices  # type: ignore[attr-defined]

    def apply(self) -> None:
        Project.objects.filter(pk=self.save().project_id).update(context_column=self.cleaned_data["context_column"])

    def clean_consent_text(self) -> str:
        return str(self.cleaned_data["consent_text"]).replace("\r\n", "\n")

    def clean_support_url(self) -> str:
        typed: str = self.cleaned_data["support_url"]
        try:
            if "@" in typed and "/" not in typed:
                validate_email(address := typed.removeprefix("mailto:"))
                return f"mailto:{address}"
            if typed:
                URLValidator(["http", "https"])(typed := typed if "://" in typed else f"https://{typed}")
        except ValidationError:
            raise ValidationError(
                "Give a web address, such as https://example.org/help, or an email address."
            ) from None
        return typed


def _columns_of(project: Project) -> list[str]:
    """The metadata of each recent file's or source's first posts."""
    names = {project.context_column}
    for origin in project.origins.order_by("-pk")[:30]:
        for metadata in origin.posts.values_list("metadata", flat=True)[:100]:
            names.update(metadata or ())
    return sorted(name for name in names if 0 < len(name) <= 200)


class WithdrawalForm(forms.Form):
    round = forms.ChoiceField(required=False)
    since = forms.DateField(label="First day", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="Last day", required=False, widget=forms.DateInput({"type": "date"}))
    shown_at = forms.DateTimeField(required=False, widget=forms.HiddenInput)

    def __init__(self, project: Project, data: Any) -> None:
        super().__init__(data)
        rounds = [(name, name) for name in project.rounds.values_list("name", flat=True)]
        self.fields["round"] = forms.ChoiceField(choices=[("", "All"), *rounds], required=False)
        people = project.annotators.order_by("name")
        self.fields["annotator"] = forms.ModelChoiceField(people, label="Person", empty_label="Choose…")
        self.order_fields(["annotator"])
