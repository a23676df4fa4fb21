from functools import cached_property

from django.db import models

from annotation.schemes.tree import Scheme
from tiebreak.jobs.models import Job
from tiebreak.projects.models import Project

__all__ = ["Export", "Release", "Snapshot"]


class Snapshot(models.Model):
    """Frozen labels, votes and splits. Its file holds no text, so a takedown has only the pool to clear."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="snapshots", db_index=False)
    digest = models.CharField(max_length=64)
    file = models.FileField(upload_to="snapshots")
    record = models.JSONField(help_text="The scheme, guidelines, rounds and samples.")
    counts = models.JSONField()
    searched = models.CharField(max_length=60, blank=True, help_text="Stands for the posts searched for near copies.")
    takedowns = models.PositiveIntegerField(default=0, help_text="Rises with each that may have touched it.")
    lost = models.JSONField(default=dict, help_text="Gold posts taken down since, by label. Read `lost_labels`.")
    lost_as_of = models.PositiveIntegerField(null=True, help_text="What `takedowns` was when `lost` was counted.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="one_snapshot_per_content")]

    def __str__(self) -> str:
        return f"{self.project.slug}, snapshot {self.pk} ({self.counts['gold']:,} gold labels)"

    @cached_property
    def scheme(self) -> Scheme:
        return Scheme.parse(self.record["scheme"])

    @property
    def gold_by_label(self) -> list[tuple[str, int]]:
        return sorted(self.counts["labels"].items())

    @property
    def lost_by_label(self) -> list[tuple[str, int]]:
        return sorted(self.lost.items())


class Export(models.Model):
    """What a finished download held and left out. The file itself is not kept."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="exports")
    name = models.CharField(max_length=120)
    report = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)


class Release(models.Model):
    """A zip in storage. The row comes first, so that a takedown also finds a release that is being built."""

    class State(models.TextChoices):
        BUILDING = "building"
        READY = "ready"
        REMOVING = "removing"  # a takedown has touched it, and its file may still exist
        REMOVED = "removed"

    project = models.ForeignKey(Project, models.CASCADE, related_name="releases")
    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="+")
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.BUILDING)
    size = models.PositiveBigIntegerField(default=0)
    summary = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def file_name(self) -> str:
        return f"releases/{self.project_id}/{self.pk}.zip"

    @classmethod
    def stored_files(cls, rows: models.QuerySet[Release]) -> list[str]:
        """Those that a backup, or a new storage, must hold."""
        return [cls(**row).file_name for row in rows.filter(state=cls.State.READY).values("id", "project_id")]
