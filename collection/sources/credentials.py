"""A source's key: its own, stored encrypted under the secret key, or else the admin's from the environment."""

import base64

from django.conf import settings
from django.contrib.auth.models import User
from django.utils.crypto import salted_hmac
lazy from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from collection.models import Source
from collection.sources import config
from tiebreak.errors import Refusal

VARIABLES = {"x": "X_TOKEN", "youtube": "YOUTUBE_KEY", "mastodon": "MASTODON_TOKEN"}


def _cipher(secret_key: str = "") -> Fernet:
    key = salted_hmac("source keys", "", secret_key or settings.SECRET_KEY, algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))


def seal(key: str) -> str:
    return _cipher().encrypt(key.encode()).decode()


def reseal(old_secret_key: str) -> int:
    """Encrypt under today's secret key what an earlier one encrypted. Returns how many neither of them opens."""
    ciphers, unreadable = MultiFernet([_cipher(), _cipher(old_secret_key)]), 0
    for pk, sealed in Source.objects.exclude(sealed_key="").values_list("pk", "sealed_key"):
        try:
            Source.objects.filter(pk=pk).update(sealed_key=ciphers.rotate(sealed).decode())
        except InvalidToken:
            unreadable += 1
    return unreadable


def key_of(source: Source) -> str:
    if not source.sealed_key:
        return admins_key(source.platform, source.options.get("server", ""))
    try:
        return _cipher().decrypt(source.sealed_key).decode()
    except InvalidToken:
        raise Refusal("The stored key cannot be read, as Tiebreak's secret key has changed. Enter it again.") from None


def may_use_admins_key(source: Source, user: User | None) -> bool:
    """X bills for each post, and any manager can make a project. With no user, it is the command line."""
    return not source.billed or user is None or user.is_superuser


def check_may_spend(source: Source, user: User | None) -> None:
    if not source.sealed_key and admins_key(source.platform) and not may_use_admins_key(source, user):
        raise Refusal("Only an admin may spend the admin's X token. Ask one, or give the source a token of its own.")


def admins_key(platform: str, server: str = "") -> str:
    """A manager chooses the Mastodon server, so the admin's token goes only to the one that the admin named."""
    if platform == "mastodon" and server != server_address(config.text("MASTODON_SERVER")):
        return ""
    return config.text(VARIABLES[platform]) if platform in VARIABLES else ""


def server_address(typed: str) -> str:
    typed = typed.strip().rstrip("/").lower()
    return typed if "://" in typed else f"https://{typed}"
