from django.db import models
from django.urls import reverse

from collection.models.posts import Origin
from tiebreak.jobs.models import Job
from tiebreak.projects.models import Project

__all__ = ["Intake", "Source", "Target"]


class Source(models.Model):
    """A live service, what to keep of it, and how far it has been read."""

    class Kind(models.TextChoices):
        BLUESKY = "bluesky", "Bluesky"
        MASTODON = "mastodon", "Mastodon"
        YOUTUBE = "youtube", "YouTube comments"
        X_SEARCH = "x-search", "X recent search"
        X_ARCHIVE = "x-archive", "X full-archive search"
        X_STREAM = "x-stream", "X filtered stream"
        X_SAMPLE = "x-sample", "X sampled stream"
        X_LOOKUP = "x-lookup", "X look-up by id"

    class Mode(models.TextChoices):
        ONCE = "once", "Once"
        SCHEDULED = "scheduled", "On a schedule"
        CONTINUOUS = "continuous", "Continuously"

    class State(models.TextChoices):
        PAUSED = "paused"
        ACTIVE = "active"  # running, or due to
        DONE = "done"
        FAILED = "failed"

    STREAMS = (Kind.BLUESKY, Kind.X_STREAM, Kind.X_SAMPLE)

    project = models.ForeignKey(Project, models.CASCADE, related_name="sources", db_index=False)
    origin = models.OneToOneField(Origin, models.CASCADE, related_name="source")
    name = models.CharField(max_length=80)
    kind = models.CharField(max_length=10, choices=Kind)
    options = models.JSONField(default=dict, help_text="What only this kind has, such as a query or a server.")
    sealed_key = models.TextField(blank=True)

    language = models.CharField(max_length=12, blank=True)
    detect = models.BooleanField(default=True, help_text="Confirm the platform's language tag with a detector.")
    lexicon = models.TextField(blank=True, help_text="Its name.")
    percent = models.FloatField(default=100, help_text="The random share to keep.")
    cap = models.PositiveBigIntegerField(null=True, help_text="On posts read for X, and on posts kept for the others.")

    mode = models.CharField(max_length=10, choices=Mode, default=Mode.CONTINUOUS)
    every = models.PositiveIntegerField(default=60, help_text="Minutes from one scheduled run to the next.")
    listen = models.FloatField(default=10, help_text="Minutes that a stream stays open, unless it is continuous.")
    top_up = models.JSONField(null=True, help_text="The sampling rule: `arm`, `size`, `below` and `lexicon`.")
    revision = models.PositiveIntegerField(default=0, help_text="A run that sees it change ends, and starts afresh.")

    state = models.CharField(max_length=10, choices=State, default=State.PAUSED)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+", help_text="Its latest run.")
    top_up_job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    due_at = models.DateTimeField(null=True, help_text="Nothing is asked of the service before then.")
    began_at = models.DateTimeField(null=True, help_text="Of the run in hand, which may span several jobs.")
    cursor = models.JSONField(default=dict)
    error = models.TextField(blank=True)
    error_at = models.DateTimeField(null=True)

    read = models.PositiveBigIntegerField(default=0)
    kept = models.PositiveBigIntegerField(default=0)
    taken_down = models.PositiveBigIntegerField(default=0)
    rechecked = models.PositiveBigIntegerField(default=0)
    kept_at_top_up = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="distinct_source_names")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("source", args=[self.project.slug, self.pk])

    @property
    def platform(self) -> str:
        return self.kind.partition("-")[0]

    @property
    def billed(self) -> bool:
        return self.platform == "x"

    @property
    def used(self) -> int:
        """How much of the cap."""
        return self.read if self.billed else self.kept

    @property
    def running(self) -> bool:
        return self.job is not None and not self.job.finished


class Target(models.Model):
    """A video to read or a post to look up. A dataset's million ids would make every write to its source slow."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="targets")
    key = models.CharField(max_length=20)


class Intake(models.Model):
    """How many posts a source kept in one of the last day's minutes."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="intake", db_index=False)
    minute = models.DateTimeField()
    kept = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "minute"], name="one_intake_per_minute")]
