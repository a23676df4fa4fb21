from functools import cached_property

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
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="scheme_numbers")]

    @cached_property
    def scheme(self) -> Scheme:
        return Scheme.parse(self.tree)


class Guideline(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="guidelines", db_index=False)
    number = models.PositiveSmallIntegerField()
    text = models.TextField(blank=True, help_text="Markdown.")
    change = models.CharField(max_length=500, blank=True, help_text="What is new, as announced to annotators.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="guideline_numbers")]


class Round(models.Model):
    MAIN = "main"

    project = models.ForeignKey(Project, models.CASCADE, related_name="rounds", db_index=False)
    name = models.SlugField(db_index=False)
    open_to_all = models.BooleanField(default=True)
    people = models.ManyToManyField(User, blank=True, help_text="Who labels, unless it is open to all.")
    votes_per_item = models.PositiveSmallIntegerField(null=True, default=2, help_text="Empty: everyone labels it.")
    tie_break = models.BooleanField(default=True, help_text="A third person is asked when two votes differ.")
    yields_gold = models.BooleanField(default=True)
    guideline = models.PositiveSmallIntegerField(default=1, help_text="The number of its guidelines.")
    paused = models.BooleanField(default=False)
    finish_only = models.BooleanField(default=False, help_text="Hand out only items that have a vote.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="round_names")]

    def __str__(self) -> str:
        return self.name
