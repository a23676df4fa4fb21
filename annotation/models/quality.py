from django.db import models

from annotation.models.study import Round
from tiebreak.jobs.models import Job
from tiebreak.projects.models import Project

__all__ = ["KeptFigures", "Tally"]


class Tally(models.Model):
    """A running count of items, written by `annotation.tallies`. Several rows may share one count: add them up."""

    class Kind(models.IntegerChoices):
        STATE = 1  # major: how many first votes; what: split, state, settled_by, is_gold and label
        FINISHED = 2  # major: the day
        PATTERN = 3  # major: the guideline version; what: how many votes each label got
        DAY_PATTERN = 4  # major: the day
        WEEK_PATTERN = 5  # major: the week's Monday
        PERSON = 6  # major: the annotator, on items with two votes or more
        PAIR = 7  # major and minor: two annotators; what: their labels
        CROWD = 8  # items with too many votes to count pair by pair

    id = models.BigAutoField(primary_key=True, help_text="A hash of all else but the count.")
    round = models.ForeignKey(Round, models.CASCADE, related_name="tallies", db_index=False)
    kind = models.PositiveSmallIntegerField(choices=Kind)
    arm = models.CharField(max_length=10)
    major = models.BigIntegerField()
    minor = models.BigIntegerField()
    what = models.TextField()
    items = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["round", "kind", "major", "minor"], name="tally_by_kind")]


class KeptFigures(models.Model):
    """What a worker last made for a page of a large project. See `annotation.kept`."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=16, help_text="A hash of the work, its arguments and the scheme's version.")
    work = models.CharField(max_length=200)
    arguments = models.JSONField()
    figures = models.TextField(default="null", help_text="JSON, as text, since PostgreSQL would reorder its keys.")
    as_of = models.DateTimeField(null=True)
    fresh_until = models.DateTimeField(null=True)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="figures_kept_once")]
