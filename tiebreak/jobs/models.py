from collections.abc import Callable
from functools import cached_property

from django.contrib.auth.models import User
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.urls import reverse

from tiebreak.projects.models import Project, new_salt
lazy from tiebreak.jobs.presence import has_worker


class Installation(models.Model):
    """One row. On PostgreSQL it holds marks of the secret key and of the storage that every machine must use."""

    name = models.CharField(max_length=32, default=new_salt, help_text="Outlasts a move and a change of key.")
    key = models.CharField(max_length=64)
    storage = models.TextField()


class Process(models.Model):
    """A web server, scheduler or worker that is running, or was lately."""

    role = models.CharField(max_length=20)
    machine = models.CharField(max_length=120)
    host = models.CharField(max_length=100)
    pid = models.PositiveIntegerField()
    started_at = models.DateTimeField()
    heard_at = models.DateTimeField()

    def __str__(self) -> str:
        names = {"server": "server", "web": "web server", "scheduler": "scheduler"}
        return f"{names.get(self.role, f'{self.role} worker')} on {self.host}, process {self.pid}"


class Job(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        WAITING = "waiting"  # for its pieces
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    UNFINISHED = (State.QUEUED, State.RUNNING, State.WAITING)

    kind = models.CharField(max_length=40)
    title = models.CharField(max_length=200)
    queue = models.CharField(max_length=20)
    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    started_by = models.ForeignKey(User, models.SET_NULL, null=True)
    arguments = models.JSONField(default=dict, encoder=DjangoJSONEncoder)
    foreground = models.BooleanField(default=False, help_text="A command runs it, so no worker may.")
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="pieces")
    stage = models.PositiveSmallIntegerField(default=0, help_text="How often it has fanned out.")

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    cancel_requested = models.BooleanField(default=False)
    claim = models.CharField(max_length=200, blank=True, help_text="Host, process and attempt that hold it.")
    interruptions = models.PositiveSmallIntegerField(default=0)
    heard_at = models.DateTimeField(help_text="The last heartbeat or, while queued, the last ring.")

    step = models.CharField(max_length=200, blank=True)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(null=True)
    log = models.TextField(blank=True)
    result = models.JSONField(null=True, encoder=DjangoJSONEncoder)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.project.slug, self.pk])

    @property
    def lacks_worker(self) -> bool:
        return self.state == self.State.QUEUED and not self.foreground and not has_worker(self.queue)

    @property
    def finished(self) -> bool:
        return self.state not in self.UNFINISHED

    @cached_property
    def afterwards(self) -> list[Callable[[], None]]:
        """What its worker calls once it is on record as done, such as deleting an input that another try would need."""
        return []
