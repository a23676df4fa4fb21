from django.db import models

from collection.models.posts import Post
from tiebreak.jobs.models import Job
from tiebreak.projects.models import Project

__all__ = ["Removal", "Takedown"]


class Takedown(models.Model):
    """A manager's request. A deletion that a source reports has none."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="takedowns")
    at = models.DateTimeField(auto_now_add=True)
    reason = models.TextField(blank=True)
    authors = models.JSONField(null=True, help_text="Keyed hashes. No post of theirs may come in again.")
    count = models.PositiveIntegerField(default=0)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")


class Removal(models.Model):
    """What is left of a text: enough to know it if it comes again."""

    class State(models.IntegerChoices):
        OUT_OF_POOL = 0
        OUT_OF_FILES = 1
        GONE = 2  # from the database file's unused space too

    project = models.ForeignKey(Project, models.CASCADE, related_name="removals", db_index=False)
    post = models.OneToOneField(Post, models.SET_NULL, null=True, related_name="removal")
    takedown = models.ForeignKey(Takedown, models.CASCADE, null=True, related_name="removals")
    text_hash = models.BigIntegerField()
    only_by = models.CharField(max_length=24, blank=True, help_text="Its author, if others may write the same.")
    state = models.PositiveSmallIntegerField(choices=State, default=State.OUT_OF_POOL)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [
            models.Index(fields=["project", "text_hash"], name="removal_by_text"),
            models.Index(fields=["state", "project", "at"], name="removal_by_state"),
        ]
