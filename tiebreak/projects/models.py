import hashlib
import secrets

from django.contrib.auth.models import User
from django.db import models


def new_salt() -> str:
    return secrets.token_hex(16)


class Project(models.Model):
    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=120)
    language = models.CharField(max_length=12, default="en")
    dev_percent = models.PositiveSmallIntegerField(default=10)
    test_percent = models.PositiveSmallIntegerField(default=20)
    context_column = models.CharField(max_length=200, blank=True, help_text="The metadata that annotators see.")
    salt = models.CharField(max_length=32, default=new_salt, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    archived_at = models.DateTimeField(null=True, editable=False)
    deleting = models.BooleanField(default=False, editable=False, help_text="It is archived, and on its way out.")

    def __str__(self) -> str:
        return self.name

    def keyed_hash(self, name: str) -> str:
        """Stands for an author or an annotator. It cannot be guessed from the name, or linked across projects."""
        return hashlib.blake2b(name.encode(errors="replace"), key=self.salt.encode(), digest_size=12).hexdigest()


class Role(models.TextChoices):
    ANNOTATOR = "annotator"
    ADJUDICATOR = "adjudicator"
    RESEARCHER = "researcher"
    MANAGER = "manager"


class Member(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=12, choices=Role)
    joined_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_per_project")]


class Link(models.Model):
    """A link that works once. Only its digest is stored."""

    class Purpose(models.TextChoices):
        FIRST_ADMIN = "first-admin"
        INVITATION = "invitation"
        PASSWORD = "password"
        SIGN_IN = "sign-in"

    digest = models.CharField(max_length=64, unique=True)
    purpose = models.CharField(max_length=12, choices=Purpose)
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="links")
    role = models.CharField(max_length=12, choices=Role, blank=True)
    user = models.ForeignKey(User, models.CASCADE, null=True)
    expires_at = models.DateTimeField()


class Token(models.Model):
    """An API token. Only its digest is stored."""

    digest = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=80, blank=True, help_text="What its owner uses it for.")
    created_at = models.DateTimeField(auto_now_add=True)


class Event(models.Model):
    """A line of the audit log. It outlives the account and the project that it names."""

    project = models.ForeignKey(Project, models.SET_NULL, null=True, related_name="events")
    slug = models.CharField("project", max_length=50, blank=True)
    at = models.DateTimeField(auto_now_add=True)
    who = models.CharField(max_length=150)
    through = models.CharField(max_length=10, help_text="page, API, admin, job or command")
    action = models.CharField(max_length=20)
    detail = models.TextField()

    class Meta:
        verbose_name, verbose_name_plural = "audit entry", "audit log"

    def __str__(self) -> str:
        return self.detail


class Attempt(models.Model):
    """A sign-in that failed or is being checked, counted against one limit. See `throttle`."""

    key = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(auto_now_add=True, db_index=True)
