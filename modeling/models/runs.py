from functools import partial
from typing import Any

from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.urls import reverse

from annotation.models import Snapshot
from tiebreak.jobs.models import Job
from tiebreak.projects.models import Project

__all__ = ["Artifact", "Resource", "Run"]


class Resource(models.Model):
    """Word vectors or a thesaurus, converted once into the form that runs read."""

    class Kind(models.TextChoices):
        VECTORS = "vectors", "Word vectors"
        THESAURUS = "thesaurus", "Thesaurus"

    name = models.SlugField(max_length=60, unique=True)
    kind = models.CharField(max_length=10, choices=Kind)
    language = models.CharField(max_length=20)
    file = models.FileField(upload_to="resources")
    words = models.PositiveIntegerField()
    digest = models.CharField(max_length=64)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "word vectors or thesaurus"
        verbose_name_plural = "word vectors and thesauri"

    def __str__(self) -> str:
        return self.name


class Run(models.Model):
    """A recipe trained and scored on a snapshot, or outside predictions scored on one."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="runs")
    snapshot = models.ForeignKey(Snapshot, models.RESTRICT, null=True, help_text="Empty until the job has frozen one.")
    name = models.CharField("recipe", max_length=60)
    recipe = models.TextField(blank=True, help_text="YAML. Outside predictions have none.")
    target = models.CharField(max_length=10, blank=True)
    folds = models.PositiveSmallIntegerField(default=0, help_text="0 scores on the test split.")
    seed = models.PositiveIntegerField(default=0)
    vectors = models.ForeignKey(Resource, models.PROTECT, null=True, related_name="+")
    thesaurus = models.ForeignKey(Resource, models.PROTECT, null=True, related_name="+")
    repeats = models.ForeignKey("self", models.SET_NULL, null=True, related_name="repetitions")
    job = models.OneToOneField(Job, models.SET_NULL, null=True)
    is_active = models.BooleanField("active", default=False)
    versions = models.JSONField(default=dict)
    best = models.CharField(max_length=60, blank=True, help_text="Empty until the run has finished.")
    scores = models.JSONField(default=list, help_text="The best model's macro-F1 at each level, for lists.")
    report = models.JSONField(default=dict)
    taken_down = models.PositiveIntegerField(
        default=0, help_text="Posts that it learned from, and that have gone since."
    )
    hatecheck = models.JSONField(default=dict)
    created_at = models.DateTimeField("started", auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project"], condition=models.Q(is_active=True), name="one_active_run")
        ]

    def __str__(self) -> str:
        return f"Run {self.pk}: {self.name}"

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.project.slug, self.pk])

    @property
    def state(self) -> str:
        if self.best:
            return "done"
        if not self.job:
            return "failed"
        return "running" if self.job.state == Job.State.WAITING else self.job.state

    @property
    def has_model(self) -> bool:
        return bool(self.best and self.recipe)

    @property
    def is_deep(self) -> bool:
        return "torch" in self.versions

    @property
    def headline(self) -> str:
        return ", ".join(f"{name} {score:.3f}" for name, score in self.scores if score is not None)


class Artifact(models.Model):
    """A file of a run. The row is written after the file, so a kill never leaves half of one in use."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="artifacts", db_index=False)
    name = models.CharField(max_length=60)
    file = models.FileField(upload_to="runs")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "name"], name="one_artifact_per_name")]


@receiver(post_delete, sender=Artifact)
@receiver(post_delete, sender=Resource)
def delete_file(instance: Artifact | Resource, **_: Any) -> None:
    transaction.on_commit(partial(instance.file.storage.delete, str(instance.file.name)))
