from django.db import models

from collection.models.posts import Post
from tiebreak.projects.models import Project

__all__ = ["Pick", "Sample"]


class Sample(models.Model):
    """One draw from the pool."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="samples")
    seed = models.BigIntegerField()
    design = models.JSONField(default=dict, help_text="All that is needed to repeat and to report the draw.")
    created_at = models.DateTimeField(auto_now_add=True)


class Pick(models.Model):
    """How a post came to be drawn."""

    post = models.OneToOneField(Post, models.CASCADE, primary_key=True, related_name="pick")
    sample = models.ForeignKey(Sample, models.CASCADE, related_name="picks")
    arm = models.CharField(max_length=10)
    terms = models.JSONField(null=True)
    probability = models.FloatField(null=True)
    group_size = models.PositiveIntegerField(default=1)
