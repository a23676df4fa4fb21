"""Machines that share PostgreSQL must share the secret key and the files too. The database remembers which they are."""

import os
import secrets
from collections.abc import Iterator
from pathlib import Path

from django.apps import apps as installed
from django.apps.registry import Apps
from django.conf import settings
from django.core.files.storage import storages
from django.db.models import FileField
from django.utils.crypto import salted_hmac
from django.utils.module_loading import import_string

from tiebreak.errors import Refusal
from tiebreak.jobs.models import Installation

MARK = "installation"  # a file by which to know the folder, wherever it is mounted


def key_mark() -> str:
    return salted_hmac("installation", "", algorithm="sha256").hexdigest()


def storage_mark() -> str:
    if settings.BUCKET:
        return "s3://{bucket_name}/{location}".format_map(settings.BUCKET)
    file = Path(settings.MEDIA_ROOT, MARK)
    return file.read_text() if file.exists() else ""


def record_identity() -> None:
    if settings.BUCKET:
        # A mistyped bucket must not become the right one. The shared client stays unused, as `serve` has yet to fork.
        storages.create_storage(settings.STORAGES["default"]).listdir("uploads")
    elif not storage_mark():
        Path(settings.MEDIA_ROOT).mkdir(parents=True, exist_ok=True)
        Path(settings.MEDIA_ROOT, MARK).write_text(secrets.token_hex(16))
    Installation.objects.update_or_create(pk=1, defaults={"key": key_mark(), "storage": storage_mark()})


def check_identity() -> bool:
    """Refuses another key or storage. Returns whether any are on record."""
    if not (known := Installation.objects.exclude(key="").values_list("key", "storage").first()):
        return False
    key, storage = known
    if key != key_mark():
        problem = (
            "is not the one that this database was set up with"
            if os.environ.get("TIEBREAK_SECRET_KEY")
            else "is not set"
        )
        raise Refusal(
            f"TIEBREAK_SECRET_KEY {problem}. Every machine needs the same: that of the first, which keeps a generated "
            "one in the file secret-key in its data folder. To change it on purpose, run `tiebreak adopt`."
        )
    if storage != storage_mark():
        place = storage if storage.startswith("s3:") else "the data folder that it was set up with"
        raise Refusal(
            f"This database keeps its files in {place}, and this process would not. Give every machine the same "
            "TIEBREAK_STORAGE, or share the folder. If you have moved the files, run `tiebreak adopt`."
        )
    return True


def reseal_credentials(old_key: str) -> int:
    """Encrypt under this process's key what the old one encrypted. Returns how many neither key opens."""
    return int(import_string("collection.sources.credentials.reseal")(old_key))


def named_files(apps: Apps) -> Iterator[str]:
    """The stored files that rows point to: by a file field, or by their model's `stored_files`."""
    today = {model._meta.label: model for model in installed.get_models()}  # an older backup's models have no methods
    for model in apps.get_models():
        if stored_files := getattr(today.get(model._meta.label), "stored_files", None):
            yield from stored_files(model._base_manager.all())
        for field in model._meta.concrete_fields:
            if isinstance(field, FileField):
                yield from filter(None, model._base_manager.values_list(field.name, flat=True))
