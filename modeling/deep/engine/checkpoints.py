"""A fit in progress, on disk. Its folder is named for all that the fit depends on, so the same fit finds it again."""

import json
import secrets
import shutil
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from modeling.deep.session import History

EVERY_S = 60.0
WORK_PER_SAVE = 30  # a large model is saved less often, so that saving takes a thirtieth of the time at most
LATEST = "latest.safetensors"
KEPT_S = 7 * 24 * 3600


class Checkpoint:
    def __init__(self, folder: Path | None, name: str) -> None:
        self.path = folder / "checkpoints" / name if folder else None
        self.due_at = time.monotonic() + EVERY_S
        for other in folder.glob("checkpoints/*") if folder else ():
            with suppress(OSError):
                if time.time() - other.stat().st_mtime > KEPT_S:
                    shutil.rmtree(other)

    def is_due(self) -> bool:
        return bool(self.path) and time.monotonic() >= self.due_at

    def save(self, tensors: dict[str, Tensor], history: History) -> None:
        assert self.path
        started = time.monotonic()
        self.path.mkdir(parents=True, exist_ok=True)
        draft = self.path / secrets.token_hex(4)
        save_file(tensors, draft, {"history": json.dumps(asdict(history))})
        draft.replace(self.path / LATEST)
        self.due_at = time.monotonic() + max(EVERY_S, WORK_PER_SAVE * (time.monotonic() - started))

    def load(self) -> tuple[dict[str, Tensor], History] | None:
        """Nothing if a power cut has torn the file: the fit then starts again."""
        if self.path:
            with suppress(FileNotFoundError, SafetensorError), safe_open(self.path / LATEST, "pt") as file:
                tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118 (no dict)
                return tensors, History(**json.loads(file.metadata()["history"]))
        return None

    def discard(self) -> None:
        if self.path:
            shutil.rmtree(self.path, ignore_errors=True)  # with any draft that a kill left
