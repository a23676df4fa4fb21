from django.db import models

from tiebreak.jobs.models import Job
from tiebreak.projects.models import Project

__all__ = ["Amendment", "Origin", "Post", "Split"]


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
    size = models.BigIntegerField(default=0, help_text="Its posts, those taken down included. Counting them is slow.")
    pending = models.BooleanField(default=False, help_text="Its import may yet be undone, so its posts are hidden.")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, help_text="The import, until that has tidied up.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project"], condition=models.Q(pending=True), name="one_import_at_a_time")
        ]

    def __str__(self) -> str:
        return self.name


class Split(models.TextChoices):
    TRAIN = "train"
    DEV = "dev"
    TEST = "test"


class PostQuerySet(models.QuerySet["Post"]):
    def pool(self, project: Project) -> PostQuerySet:
        """The posts that may be browsed, drawn and exported."""
        pending = Origin.objects.filter(project=project, pending=True)
        return self.filter(project=project, taken_down_at=None).exclude(origin__in=pending)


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
        indexes = [
            models.Index(fields=["project", "group"], name="post_by_group"),
            models.Index(fields=["author"], condition=models.Q(author__gt=""), name="post_by_author"),
        ]


class Amendment(models.Model):
    """What a known post was like before a running import changed it, so that the change can be undone."""

    origin = models.ForeignKey(Origin, models.CASCADE, related_name="amendments")
    post = models.ForeignKey(Post, models.CASCADE, related_name="+")
    before = models.JSONField()
