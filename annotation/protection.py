"""Consent and the daily limit. Both stop posts from being handed out; an answer already given is always kept."""

from datetime import datetime
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db.models import Count, QuerySet, Subquery
from django.utils import timezone

from annotation.models import Annotator, Assignment, Consent, Protection
from annotation.queue.claiming import release
from tiebreak.errors import Refusal
from tiebreak.prepared import prepared
from tiebreak.projects.models import Project


class Allowance(NamedTuple):
    most: int | None
    reason: str = ""  # why it is nothing: `consent` or `daily-limit`


_stored_protection = prepared(lambda project: Protection.objects.filter(pk=project))


def protection_of(project: Project) -> Protection:
    return next(iter(_stored_protection(project)), None) or Protection(project=project)


def assignments_of(project: Project, user: User) -> QuerySet[Assignment]:
    """By a join, PostgreSQL would sort all of them to find the latest."""
    person = Annotator.objects.filter(project=project, user=user).values("pk")[:1]
    return Assignment.objects.filter(annotator=Subquery(person))


def answered_today(project: Project, user: User) -> int:
    """Skips do not count."""
    midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    return sum(count for _, count in _votes_since(project, user, midnight))


@prepared
def _votes_since(project: Project, user: User, time: datetime) -> QuerySet[Assignment, Any]:
    voted = assignments_of(project, user).filter(state=Assignment.State.VOTED, answered_at__gte=time)
    return voted.values_list("annotator").annotate(Count("pk"))


def allowance(project: Project, user: User) -> Allowance:
    """How many posts this person may hold now, if there is a limit."""
    protection = protection_of(project)
    if needs_consent(protection, user):
        return Allowance(0, "consent")
    if protection.daily_limit is None:
        return Allowance(None)
    left = protection.daily_limit - answered_today(project, user)
    return Allowance(left) if left > 0 else Allowance(0, "daily-limit")


def standing_consents(protection: Protection) -> QuerySet[Consent]:
    return Consent.objects.filter(project=protection.pk, text=protection.consent_text, withdrawn_at=None)


def needs_consent(protection: Protection, user: User) -> bool:
    return bool(protection.consent_text) and not standing_consents(protection).filter(user=user).exists()


def give_consent(protection: Protection, user: User, text: str) -> None:
    """`text` is what the person read. Nobody agrees to a text that was changed meanwhile."""
    if text.split() != protection.consent_text.split():
        raise Refusal("This is not the project's current consent text. Read the current one, and agree to that.")
    if needs_consent(protection, user):
        Consent.objects.create(project_id=protection.pk, user=user, text=protection.consent_text)


def withdraw_consent(project: Project, user: User) -> None:
    project.consents.filter(user=user, withdrawn_at=None).update(withdrawn_at=timezone.now())
    release(assignments_of(project, user))
