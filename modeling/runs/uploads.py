"""Handing an uploaded file to a worker, which may be on another machine."""

import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage

from tiebreak.jobs.models import Job


def stash(upload: Any) -> dict[str, str]:
    """The job's arguments for this file."""
    return {"upload": default_storage.save(f"runs/uploads/{secrets.token_hex(8)}", upload), "file": upload.name}


@contextmanager
def stashed(job: Job) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "upload"
        with default_storage.open(job.arguments["upload"]) as source, path.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        yield path
    job.afterwards.append(partial(discard_upload, job))


def discard_upload(job: Job) -> None:
    if "upload" in job.arguments:
        default_storage.delete(job.arguments["upload"])
