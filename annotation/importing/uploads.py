"""Uploaded files, which wait in storage from the preview until they are imported."""

import re
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePath

from django.conf import settings
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile

from collection.files.opening import GB, LARGEST_FILE
from tiebreak.errors import Refusal
from tiebreak.files import delete_folder, local_path, stored_names
from tiebreak.jobs.models import Job
from tiebreak.projects.models import Project

KEPT_S = 24 * 3600
LOOKED_FOR_EVERY_S = 600  # in a bucket, where each look costs money
MOST_LABEL_FILES = 9


def save_upload(project: Project, posts: UploadedFile[bytes], labels: Sequence[UploadedFile[bytes]]) -> str:
    """Returns the token by which to find them again."""
    if len(labels) > MOST_LABEL_FILES:
        raise Refusal(f"Choose at most {MOST_LABEL_FILES} files of labels.")
    if any((file.size or 0) > LARGEST_FILE for file in (posts, *labels)):
        raise Refusal(f"The file is larger than {LARGEST_FILE // GB} GB. Split it.")
    token = secrets.token_hex(12)
    for number, file in enumerate([posts, *sorted(labels, key=lambda file: file.name or "")]):
        name = PurePath(re.sub(r"[^\w .()-]|\.(?=\.)", "_", file.name or "upload"))
        short = name.stem[:60] + name.suffix[:10]  # file systems count bytes
        default_storage.save(f"uploads/{project.pk}-{token}/{number}/{short}", file)
    return token


def uploaded_files(project: Project, token: str) -> list[Path]:
    """The file of posts, and then those of labels."""
    if names := stored_names(f"uploads/{project.pk}-{token}"):
        return list(map(local_path, names))
    raise Refusal("That upload has been imported or discarded. Choose the file again.")


def discard_upload(project: Project, token: str) -> None:
    delete_folder(f"uploads/{project.pk}-{token}")


def discard_old_uploads() -> None:
    """They hold authors' names, and texts that a takedown could not reach."""
    _discard_old_uploads(time.time() // LOOKED_FOR_EVERY_S if settings.BUCKET else time.time())


@lru_cache(maxsize=1)
def _discard_old_uploads(once_for: float) -> None:
    for name in stored_names("uploads"):
        folder = name.split("/")[1]
        with suppress(FileNotFoundError):
            jobs = Job.objects.filter(state__in=Job.UNFINISHED, arguments__upload=folder.partition("-")[2])
            if time.time() - default_storage.get_modified_time(name).timestamp() > KEPT_S and not jobs.exists():
                delete_folder(f"uploads/{folder}")
