from django.db import models
from django.urls import reverse

from tiebreak.projects.models import Project

__all__ = ["Lexicon", "Term"]


class Lexicon(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="lexicons", db_index=False)
    name = models.CharField(max_length=60)
    source = models.CharField(max_length=255, blank=True, help_text="A file's name, or `hurtlex:FA`.")
    licence = models.TextField(blank=True)
    categories_off = models.JSONField(default=list)
    conservative = models.BooleanField(default=False, help_text="Leave out HurtLex's `inclusive` level.")
    audit = models.JSONField(null=True, help_text="The latest audit's counts. It holds no post text.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="lexicon_names")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("lexicon", args=[self.project.slug, self.pk])


class Term(models.Model):
    """A word or phrase in one category. Its rows in other categories have the same spelling."""

    lexicon = models.ForeignKey(Lexicon, models.CASCADE, related_name="terms")
    text = models.CharField(max_length=200)
    category = models.CharField(max_length=60, blank=True)
    inclusive = models.BooleanField(default=False, help_text="HurtLex's wider level: not offensive in every sense.")
    enabled = models.BooleanField(default=True)
