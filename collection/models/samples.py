from django.db import models
from django.db.models import Q

from collection.models.posts import Post
from tiebreak.jobs.models import Job
from tiebreak.projects.models import Project

__all__ = ["MergedText", "Pick", "Sample", "SearchSegment"]


class Sample(models.Model):
    """One draw from the pool."""

    class State(models.TextChoices):
        DRAWING = "drawing"
        DRAWN = "drawn"
        STOPPED = "stopped"  # only the posts that annotators had already been handed are left

    project = models.ForeignKey(Project, models.CASCADE, related_name="samples")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.DRAWN)
    seed = models.BigIntegerField()
    design = models.JSONField(default=dict, help_text="All that is needed to repeat and to report the draw.")
    last_post = models.BigIntegerField(default=0, help_text="The pool ended here when it was drawn.")
    last_item = models.BigIntegerField(default=0, help_text="Items up to here were queued or labelled before it.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project"], condition=Q(state="drawing"), name="one_draw_at_a_time")
        ]


class Pick(models.Model):
    """How a post came to be drawn."""

    post = models.OneToOneField(Post, models.CASCADE, primary_key=True, related_name="pick")
    sample = models.ForeignKey(Sample, models.CASCADE, related_name="picks")
    arm = models.CharField(max_length=10)
    terms = models.JSONField(null=True)
    probability = models.FloatField(null=True, help_text="That its group was drawn, given the draws before it.")
    group_size = models.PositiveIntegerField(default=1, help_text="The posts that it stands for, itself included.")


class MergedText(models.Model):
    """A text that joined the group of a near copy. Later copies of it follow."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    text_hash = models.BigIntegerField()
    group = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "text_hash"], name="one_group_per_text")]
        indexes = [models.Index(fields=["project", "group"], name="merged_text_by_group")]


class SearchSegment(models.Model):
    """A stretch of the pool's search index. It holds hash bits and no text; see `collection.search`."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="search_segments", db_index=False)
    last_post = models.BigIntegerField()
    edges = models.JSONField(help_text="Block n holds the posts above edge n, up to edge n + 1.")
    bits = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "last_post"], name="segment_ends")]
