"""Handing an uploaded file to a worker, which may be on another machine."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage

from tiebreak.files import on_disk
from tiebreak.jobs.models import Job


def stash(upload: Any) -> dict[str, str]:
    """The job's arguments for this file."""
    return {"upload": default_storage.save(f"runs/uploads/{secrets.token_hex(8)}", upload), "file": upload.name}


@contextmanager
def stashed(job: Job) -> Iterator[Path]:
    with default_storage.open(job.arguments["upload"]) as source, on_disk(source) as path:
        yield path
    job.afterwards.append(partial(discard_upload, job))


def discard_upload(job: Job) -> None:
    if "upload" in job.arguments:
        default_storage.delete(job.arguments["upload"])
