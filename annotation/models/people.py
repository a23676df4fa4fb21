from django.db import models

from annotation.models.queue import Annotator

__all__ = ["Alias"]


class Alias(models.Model):
    """An imported annotator who turned out to be a member. Later imports give that member the votes."""

    annotator = models.ForeignKey(Annotator, models.CASCADE, related_name="aliases")
    pseudonym = models.CharField(max_length=40, db_index=True)
