from functools import cached_property

from django.db import models

from annotation.schemes.tree import Scheme
from tiebreak.projects.models import Project

__all__ = ["Snapshot"]


class Snapshot(models.Model):
    """Frozen labels, votes and splits. Its file holds no text, so a takedown has only the pool to clear."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="snapshots", db_index=False)
    digest = models.CharField(max_length=64)
    file = models.FileField(upload_to="snapshots")
    record = models.JSONField(help_text="The scheme, guidelines, rounds and samples.")
    counts = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="one_snapshot_per_content")]

    def __str__(self) -> str:
        return f"{self.project.slug}, snapshot {self.pk} ({self.counts['gold']:,} gold labels)"

    @cached_property
    def scheme(self) -> Scheme:
        return Scheme.parse(self.record["scheme"])
