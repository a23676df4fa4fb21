from django.db import models

from tiebreak.jobs.models import Job
from tiebreak.projects.models import Project

__all__ = ["Prelabelling", "TopUp"]


class Prelabelling(models.Model):
    """Where a project's pre-labels come from, and what keeps them fresh."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="prelabelling")
    least_confidence = models.FloatField(default=0.6, help_text="A suggestion below this is withheld.")
    retrain = models.BooleanField(default=False)

    source = models.CharField(max_length=100, blank=True, help_text="That of the current pre-labels.")
    from_model = models.BooleanField(default=False, help_text="The active model fills in newly queued posts.")
    filled_at = models.BigIntegerField(default=0, help_text="How many items there were when it last did.")
    fill_job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    trained_at = models.BigIntegerField(default=0, help_text="How many gold labels there were at the last retraining.")
    retrain_job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")


class TopUp(models.Model):
    """A draw from the whole pool that is repeated whenever its round runs low."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="top_up")
    plan = models.JSONField()
    below = models.PositiveIntegerField(help_text="Open items.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
