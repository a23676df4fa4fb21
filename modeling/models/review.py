from typing import Any

from django.db import models
from django.dispatch import receiver

from annotation.models import Item
from collection.takedown import taken_down
from tiebreak.projects.models import Project

__all__ = ["Doubt", "LabelReview"]


class LabelReview(models.Model):
    """A ranking of the gold labels. A project keeps its latest."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="label_reviews")
    finished_at = models.DateTimeField(null=True)


class Doubt(models.Model):
    """How far a model that has not seen a gold label disbelieves it."""

    review = models.ForeignKey(LabelReview, models.CASCADE, related_name="doubts", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    rank = models.PositiveIntegerField()
    label = models.CharField(max_length=200, help_text="As it was when it was ranked.")
    score = models.FloatField()
    likelier = models.CharField(max_length=200, blank=True, help_text="The model's own answer, where it differs.")
    copies = models.JSONField(null=True, help_text="Where its copies contradict it: how many have each label.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["review", "rank"], name="ranked_doubts")]
        indexes = [  # few labels are in doubt, and the pages read only those
            models.Index(fields=["review", "rank"], condition=models.Q(likelier__gt=""), name="doubt_disputed"),
            models.Index(fields=["review", "rank"], condition=models.Q(copies__isnull=False), name="doubt_by_copies"),
        ]


@receiver(taken_down)
def _let_go(post_ids: list[int], **_: Any) -> None:
    Doubt.objects.filter(item__post__in=post_ids).delete()
