from pathlib import Path
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db.models import QuerySet

from annotation.models import Snapshot
from collection.records import LONGEST_TEXT
from modeling.learning.catalogue import LARGEST, TARGETS, built_in, find_recipe, read_recipe
from modeling.models import Resource, Run
from modeling.runs.resources import FETCHABLE, STAND_IN, require_registrable
from modeling.runs.starting import MOST_SEEDS, plan_run
from tiebreak.errors import Refusal
from tiebreak.projects.models import Project, Role
from tiebreak.web import refusals_on


def managed_projects(user: User) -> QuerySet[Project]:
    projects = Project.objects.filter(archived_at=None).order_by("slug")
    return projects if user.is_superuser else projects.filter(members__user=user, members__role=Role.MANAGER)


def _recipes() -> list[tuple[str, str]]:
    return [(name, f"{name}: {find_recipe(name)[1]['description']}") for name in built_in()]


def _resources(kind: str) -> list[tuple[str, str]]:
    names = Resource.objects.filter(kind=kind).order_by("name").values_list("name", flat=True)
    own = (STAND_IN, "A stand-in, learned from the training text")
    return [("", "Registered for the language, or else a stand-in"), own, *((name, name) for name in names)]


class ProjectChoice(forms.Form):
    project = forms.ModelChoiceField(Project.objects.none())

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.projects = self.fields["project"].queryset = managed_projects(user)  # type: ignore[attr-defined]
        if len(self.projects) == 1:
            self.initial.setdefault("project", self.projects[0])


class RunForm(ProjectChoice):
    snapshot = forms.ModelChoiceField(Snapshot.objects.none(), required=False, empty_label="Freeze one now")
    recipe = forms.ChoiceField(choices=_recipes, initial="strong")
    activate = forms.BooleanField(required=False, label="Activate it when done, which fills in pre-labels")
    own_recipe = forms.FileField(required=False, help_text="A YAML file, used in place of the recipe above.")
    target = forms.ChoiceField(choices={"": "As the recipe or scheme says", **TARGETS}, required=False)
    folds = forms.IntegerField(required=False, help_text="0 scores on the test split. Empty does as the recipe says.")
    seed = forms.IntegerField(initial=0, required=False)
    seeds = forms.IntegerField(
        initial=1,
        required=False,
        min_value=1,
        max_value=MOST_SEEDS,
        label="Seeds to run",
        help_text="For a mean and spread.",
    )
    vectors = forms.ChoiceField(choices=lambda: _resources(Resource.Kind.VECTORS), required=False)
    thesaurus = forms.ChoiceField(choices=lambda: _resources(Resource.Kind.THESAURUS), required=False)

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(user, *args, **kwargs)
        self.trusted = user.is_superuser
        snapshots = Snapshot.objects.filter(project__in=self.projects).select_related("project").order_by("-pk")
        self.fields["snapshot"].queryset = snapshots.defer("record")  # type: ignore[attr-defined]

    def plan(self) -> Run | None:
        if self.is_valid():
            data = self.cleaned_data
            with refusals_on(self):
                if data["snapshot"] and data["snapshot"].project != data["project"]:
                    raise Refusal("That snapshot belongs to another project.")
                own = data["own_recipe"]
                recipe = (Path(own.name).stem, read_recipe(own.read(LARGEST + 1))) if own else data["recipe"]
                choices = {name: data[name] for name in ("target", "folds", "vectors", "thesaurus")}
                return plan_run(
                    data["project"], recipe, data["snapshot"], seed=data["seed"] or 0, trusted=self.trusted, **choices
                )
        return None


class ResourceForm(ProjectChoice):
    name = forms.CharField(help_text=f"Without a file, one of these is downloaded: {FETCHABLE}.")
    kind = forms.ChoiceField(choices=Resource.Kind.choices)
    file = forms.FileField(required=False, help_text="fastText, GloVe or word2vec; WordNet, or lines of synonyms.")

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(user, *args, **kwargs)
        self.fields["project"].help_text = "A file is registered for every project in this one's language."

    def clean(self) -> None:
        if not self.errors:
            with refusals_on(self):
                require_registrable(self.cleaned_data["name"], self.cleaned_data["file"])


class TryForm(forms.Form):
    text = forms.CharField(max_length=LONGEST_TEXT)


class OutsideForm(forms.Form):
    snapshot = forms.ModelChoiceField(Snapshot.objects.none(), empty_label=None)
    target = forms.ChoiceField(choices={"": "As the scheme says", **TARGETS}, required=False)
    file = forms.FileField(help_text="Columns id and label, with a row for every test post.")

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["snapshot"].queryset = project.snapshots.defer("record").order_by("-pk")  # type: ignore[attr-defined]
