"""Uploaded files, which wait in storage from the preview until they are imported."""

import re
import secrets
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePath

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile

from collection.files.opening import GB, LARGEST_FILE
from tiebreak.errors import Refusal
from tiebreak.jobs.models import Job
from tiebreak.projects.models import Project

KEPT_S = 24 * 3600
MOST_LABEL_FILES = 9


def save_upload(project: Project, posts: "UploadedFile[bytes]", labels: "Sequence[UploadedFile[bytes]]") -> str:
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


def _folder(project: Project, token: str) -> Path:
    return Path(default_storage.path(f"uploads/{project.pk}-{token}"))


def uploaded_files(project: Project, token: str) -> list[Path]:
    """The file of posts, and then those of labels."""
    if files := sorted(_folder(project, token).glob("*/*")):
        return files
    raise Refusal("That upload has been imported or discarded. Choose the file again.")


def discard_upload(project: Project, token: str) -> None:
    shutil.rmtree(_folder(project, token), ignore_errors=True)


def discard_old_uploads() -> None:
    """They hold authors' names, and texts that a takedown could not reach."""
    for folder in Path(default_storage.path("uploads")).glob("*-*"):
        with suppress(FileNotFoundError):
            jobs = Job.objects.filter(state__in=Job.UNFINISHED, arguments__upload=folder.name.partition("-")[2])
            if time.time() - folder.stat().st_mtime > KEPT_S and not jobs.exists():
                shutil.rmtree(folder)
