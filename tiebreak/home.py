"""The data folder: the laptop's database, the broker, stored files and the secret key."""

import os
import secrets
from pathlib import Path

from platformdirs import user_data_path
lazy from filelock import FileLock


def home_folder() -> Path:
    return Path(os.environ.get("TIEBREAK_HOME") or user_data_path("tiebreak", appauthor=False)).expanduser().resolve()


def secret_key(home: Path) -> str:
    file = home / "secret-key"
    if not file.exists():
        with FileLock(home / "prepare.lock"):
            if not file.exists():
                draft = file.with_suffix(".new")
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_urlsafe(50))
                draft.replace(file)
    return file.read_text()
