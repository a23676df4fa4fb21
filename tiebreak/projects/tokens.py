"""Secrets that stand for a person or an invitation: API tokens and one-time links."""

import hashlib
import secrets
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from tiebreak.errors import Refusal
from tiebreak.prepared import prepared
from tiebreak.projects.audit import record
from tiebreak.projects.models import Link, Project, Token

LINK_LIFE = timedelta(days=7)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def issue_token(user: User, name: str = "") -> str:
    secret = secrets.token_hex(20)
    token = Token.objects.create(user=user, digest=_digest(secret), name=name)
    record(None, "token", f"Made API token {token.pk} for {user.username}.")
    return secret


def revoke_tokens(user: User, *tokens: Token) -> None:
    for token in tokens:
        record(None, "token", f"Revoked API token {token.pk} of {user.username}.")
        token.delete()


_owner = prepared(lambda digest: User.objects.filter(tokens__digest=digest, is_active=True))


def token_owner(secret: str) -> User | None:
    return next(iter(_owner(_digest(secret))), None)


def issue_link(purpose: Link.Purpose, project: Project | None = None, role: str = "", user: User | None = None) -> str:
    """Return the new link's path."""
    secret = secrets.token_urlsafe(24)
    expires_at = timezone.now() + LINK_LIFE
    Link.objects.create(
        digest=_digest(secret), purpose=purpose, project=project, role=role, user=user, expires_at=expires_at
    )
    return reverse("link", args=[secret])


def open_invitations(project: Project) -> QuerySet[Link]:
    return project.links.filter(purpose=Link.Purpose.INVITATION, expires_at__gt=timezone.now()).order_by("pk")


def find_link(secret: str) -> Link | None:
    return Link.objects.filter(digest=_digest(secret), expires_at__gt=timezone.now()).first()


def spend_link(link: Link) -> None:
    """Call it in the transaction that does what the link grants."""
    if not Link.objects.filter(pk=link.pk).delete()[0]:
        raise Refusal("This link has just been used.")


def remember_address(address: str) -> None:
    (settings.HOME / "address").write_text(address)


def full_url(path: str) -> str:
    """For commands, which have no request to learn the address from: the public one, or the one last served."""
    file = settings.HOME / "address"
    return (settings.PUBLIC_URL or (file.read_text() if file.exists() else "http://127.0.0.1:8000")) + path
