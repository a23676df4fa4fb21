from django.db import models

from tiebreak.projects.models import Project

__all__ = ["Origin", "Post", "Split"]


class Origin(models.Model):
    """Where posts came from: one imported file, or one live source."""

    class Strategy(models.TextChoices):
        UNKNOWN = "unknown"
        RANDOM = "random"
        KEYWORD = "keyword"  # not a random pool, whatever is drawn from it

    project = models.ForeignKey(Project, models.CASCADE, related_name="origins")
    platform = models.CharField(max_length=20, default="file")
    name = models.CharField(max_length=255)
    strategy = models.CharField(max_length=10, choices=Strategy, default=Strategy.UNKNOWN)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Split(models.TextChoices):
    TRAIN = "train"
    DEV = "dev"
    TEST = "test"


class PostQuerySet(models.QuerySet["Post"]):
    def pool(self, project: Project) -> "PostQuerySet":
        """The posts that may be browsed, drawn and exported."""
        return self.filter(project=project, taken_down_at=None)


class Post(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="posts")
    origin = models.ForeignKey(Origin, models.CASCADE, related_name="posts")
    key = models.CharField(max_length=255, help_text="The id that users know it by.")
    text = models.TextField()
    group = models.BigIntegerField(help_text="The duplicate group: at first, a hash of the normalised text.")
    language = models.CharField(max_length=12, blank=True)
    author = models.CharField(max_length=24, blank=True, help_text="A keyed hash.")
    posted_at = models.DateTimeField(null=True)
    metadata = models.JSONField(null=True)
    split = models.CharField(max_length=5, choices=Split, blank=True)
    split_declared = models.BooleanField(default=False)
    taken_down_at = models.DateTimeField(null=True)

    objects = PostQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_post_per_id")]
        indexes = [models.Index(fields=["project", "group"], name="post_by_group")]
