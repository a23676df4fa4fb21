from typing import Any

from django.db import models
from django.dispatch import receiver
from django.urls import reverse

from annotation.models import Round
from collection.models import Lexicon, Post, Source
from collection.takedown import taken_down
from collection.text.normalise import text_hash
from tiebreak.jobs.models import Job
from tiebreak.projects.models import Project

__all__ = ["Detection", "Example", "Flag", "StreamSession"]


class Detection(models.Model):
    """A detector at work on the stored pool, or following a live source."""

    class Method(models.TextChoices):
        ADAPTIVE = "adaptive", "Adaptive"
        ENSEMBLE = "ensemble", "Re-ranked ensemble (Nahar et al.)"
        EMERGING = "emerging", "Emerging keywords (Nahar et al.)"
        SINGLE_WINDOW = "single-window", "Single window"
        WINDOW_3 = "window-3", "Window of three sessions"
        WINDOW_4 = "window-4", "Window of four sessions"

    project = models.ForeignKey(Project, models.CASCADE, related_name="detections")
    method = models.CharField(max_length=20, choices=Method)
    lexicon = models.ForeignKey(Lexicon, models.SET_NULL, null=True, related_name="+")
    source = models.ForeignKey(Source, models.SET_NULL, null=True, related_name="+")
    following = models.BooleanField(default=False, help_text="It takes turns on its source's new posts.")
    minutes = models.FloatField(help_text="Of a session. 0 cuts by count.")
    size = models.PositiveIntegerField(help_text="Of a session that is cut by count.")
    round = models.ForeignKey(Round, models.CASCADE, related_name="+")
    send = models.PositiveIntegerField(default=0, help_text="How many flagged posts to keep before the annotators.")

    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+", help_text="Its latest turn.")
    last_post = models.BigIntegerField(default=0, help_text="A follower has judged up to here; any other stops here.")
    session_count = models.PositiveIntegerField(default=0)
    post_count = models.PositiveBigIntegerField(default=0)
    flag_count = models.PositiveBigIntegerField(default=0)
    memory = models.BinaryField(default=b"", help_text="The detector's state: plain arrays, and no text.")
    judged_at = models.DateTimeField(auto_now_add=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Detection {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("detection", args=[self.project.slug, self.pk])

    @property
    def state(self) -> str:
        if self.following and self.source_id:
            return "following"
        if self.source_id and not (self.job and self.job.state == Job.State.FAILED):
            return "paused"
        return self.job.state if self.job else "done"


class Example(models.Model):
    """An offensive post that a detection was given."""

    detection = models.ForeignKey(Detection, models.CASCADE, related_name="examples")
    key = models.CharField(max_length=255)
    text = models.TextField()
    text_hash = models.BigIntegerField(db_index=True)


class StreamSession(models.Model):
    detection = models.ForeignKey(Detection, models.CASCADE, related_name="sessions", db_index=False)
    number = models.PositiveIntegerField()
    began_at = models.DateTimeField(null=True)
    scored = models.BinaryField(help_text="Each post's id and score, as `SCORED`. Rows would cost ten times as much.")

    SCORED = [("post", "<i8"), ("score", "<f4")]

    class Meta:
        constraints = [models.UniqueConstraint(fields=["detection", "number"], name="numbered_sessions")]


class Flag(models.Model):
    detection = models.ForeignKey(Detection, models.CASCADE, related_name="flags", db_index=False)
    post = models.ForeignKey(Post, models.CASCADE, related_name="+")
    session = models.PositiveIntegerField()
    score = models.FloatField()

    class Meta:
        indexes = [models.Index(fields=["detection", "score"], name="flag_by_score")]


@receiver(taken_down)
def _let_go(post_ids: list[int], **_: Any) -> None:
    """A detector's own state holds only the ids of posts."""
    Flag.objects.filter(post__in=post_ids).delete()
    posts = Post.objects.filter(pk__in=post_ids, project__in=Detection.objects.values("project"))
    for project, text in posts.values_list("project", "text"):
        Example.objects.filter(detection__project=project, text_hash=text_hash(text)).delete()
