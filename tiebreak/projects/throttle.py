"""Limits on guessing passwords, which cannot be turned against the account's owner.

A browser that has signed in to an account before holds a signed cookie, and has a limit of its own. All other browsers
share the account's limits, so no number of addresses buys more guesses.
"""

import secrets
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from django.utils.crypto import salted_hmac

from tiebreak.projects.models import Attempt

WINDOW = timedelta(minutes=15)
FROM_ONE_PLACE, PER_ACCOUNT, PER_ADDRESS = 5, 25, 100
REMEMBERED = timedelta(days=365)


def begin_attempt(request: HttpRequest, username: str) -> list[int] | None:
    """Count it before the password is checked, or guesses sent together would all pass. None: it is over a limit."""
    limits = _limits(request, username)
    Attempt.objects.filter(at__lt=timezone.now() - WINDOW).delete()
    if _reached(limits, 0):
        return None
    counted = [Attempt.objects.create(key=key).pk for key in limits]
    if _reached(limits, 1):
        forgive(counted)
        return None
    return counted


def forgive(counted: list[int]) -> None:
    Attempt.objects.filter(pk__in=counted).delete()


def remember_browser(response: HttpResponseBase, user: User) -> None:
    response.set_signed_cookie(
        _cookie(user.username),
        secrets.token_hex(8),
        max_age=REMEMBERED,
        path="/sign-in/",
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def _reached(limits: dict[str, int], own: int) -> bool:
    return any(Attempt.objects.filter(key=key).count() - own >= most for key, most in limits.items())


def _limits(request: HttpRequest, username: str) -> dict[str, int]:
    if browser := request.get_signed_cookie(_cookie(username), None, max_age=REMEMBERED):
        return {_digest("browser", browser): FROM_ONE_PLACE}
    account, address = username.casefold(), _address(request)
    return {
        _digest("both", address, account): FROM_ONE_PLACE,
        _digest("account", account): PER_ACCOUNT,
        _digest("address", address): PER_ADDRESS,
    }


def _address(request: HttpRequest) -> str:
    """A proxy adds its client at the end of the header. What stands before that, anyone can write."""
    forwarded = request.headers.get("X-Forwarded-For", "") if settings.PUBLIC_URL else ""
    return forwarded.rpartition(",")[2].strip() or str(request.META.get("REMOTE_ADDR"))


def _cookie(username: str) -> str:
    """The signature covers the name, so one account's cookie is worth nothing for another."""
    return f"known-{_digest('cookie', username.casefold())[:16]}"


def _digest(*parts: str) -> str:
    """People type passwords where the username goes."""
    return salted_hmac("throttle", repr(parts), algorithm="sha256").hexdigest()
