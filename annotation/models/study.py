import json
from functools import cached_property, lru_cache

from django.contrib.auth.models import User
from django.db import models

from annotation.schemes.tree import Scheme
from tiebreak.projects.models import Project

__all__ = ["Guideline", "Round", "SchemeVersion"]


class SchemeVersion(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="scheme_versions", db_index=False)
    number = models.PositiveSmallIntegerField()
    tree = models.JSONField()
    mapping = models.JSONField(default=dict, help_text="What the previous version's paths became, where they changed.")
    applied = models.BooleanField(default=True, help_text="Every stored label has been through the mapping.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="scheme_numbers")]

    @cached_property
    def scheme(self) -> Scheme:
        return _parsed(json.dumps(self.tree))


@lru_cache(maxsize=32)
def _parsed(tree: str) -> Scheme:
    """Every vote needs the scheme. Kept by its content, it cannot go stale."""
    return Scheme.parse(json.loads(tree))


class Guideline(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="guidelines", db_index=False)
    number = models.PositiveSmallIntegerField()
    text = models.TextField(blank=True, help_text="Markdown.")
    change = models.CharField(max_length=500, blank=True, help_text="What is new, as announced to annotators.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="guideline_numbers")]


class StudyRounds(models.Manager["Round"]):
    """Leaves out practice and control, so that no report, export or snapshot counts them by accident."""

    def get_queryset(self) -> models.QuerySet[Round]:
        return super().get_queryset().filter(kind=Round.Kind.STUDY)


class Round(models.Model):
    MAIN = "main"

    class Kind(models.TextChoices):
        STUDY = "study"
        PRACTICE = "practice"
        CONTROL = "control"

    project = models.ForeignKey(Project, models.CASCADE, related_name="rounds", db_index=False)
    name = models.SlugField(db_index=False)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.STUDY)
    open_to_all = models.BooleanField(default=True)
    people = models.ManyToManyField(User, blank=True, help_text="Who labels, unless it is open to all.")
    votes_per_item = models.PositiveSmallIntegerField(null=True, default=2, help_text="Empty: everyone labels it.")
    tie_break = models.BooleanField(default=True, help_text="A third person is asked when two votes differ.")
    yields_gold = models.BooleanField(default=True)
    guideline = models.PositiveSmallIntegerField(default=1, help_text="The number of its guidelines.")
    paused = models.BooleanField(default=False)
    finish_only = models.BooleanField(default=False, help_text="Hand out only items that have a vote.")
    quota = models.PositiveIntegerField(null=True, help_text="The most items that one person labels.")
    own_quotas = models.JSONField(default=dict, help_text="Exceptions to the quota, by account id.")
    percent = models.PositiveSmallIntegerField(default=0, help_text="The pass mark, or the share of control items.")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = StudyRounds()
    every = models.Manager["Round"]()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="round_names")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_practice(self) -> bool:
        return self.kind == Round.Kind.PRACTICE

    @property
    def is_check(self) -> bool:
        """Its items have known answers and no seats: they test people, and yield no data."""
        return self.kind != Round.Kind.STUDY
