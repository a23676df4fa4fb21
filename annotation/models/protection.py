from django.contrib.auth.models import User
from django.db import models

from tiebreak.projects.models import Project

__all__ = ["Consent", "Preferences", "Protection"]


class Protection(models.Model):
    """What a project adds for its annotators' sake. A project without a row adds nothing."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="protection")
    consent_text = models.TextField(blank=True, help_text="Markdown.")
    support_url = models.CharField(max_length=500, blank=True)
    daily_limit = models.PositiveIntegerField(null=True, blank=True)


class Consent(models.Model):
    """The record that someone agreed to exactly this text."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="consents")
    user = models.ForeignKey(User, models.CASCADE, related_name="consents")
    text = models.TextField()
    given_at = models.DateTimeField(auto_now_add=True)
    withdrawn_at = models.DateTimeField(null=True)


class Preferences(models.Model):
    """One person's own choices on the screen. The row exists once they have passed the content warning."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="preferences", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="preferences")
    mask = models.BooleanField(default=False)
    blur = models.BooleanField(default=False)
    break_minutes = models.PositiveSmallIntegerField(default=30, help_text="0: no reminders.")
    guideline_seen = models.PositiveSmallIntegerField(default=0, help_text="The last that was announced to them.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_set_of_preferences")]
