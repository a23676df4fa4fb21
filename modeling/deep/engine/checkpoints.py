"""A fit in progress, on disk. The file is named for all that the fit depends on, so the same fit finds it again."""

import json
import secrets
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
KEPT_S = 7 * 24 * 3600


class Checkpoint:
    def __init__(self, folder: Path | None, name: str) -> None:
        self.path = folder / "checkpoints" / f"{name}.safetensors" if folder else None
        self.due_at = time.monotonic() + EVERY_S
        for file in folder.glob("checkpoints/*") if folder else ():
            with suppress(OSError):
                if time.time() - file.stat().st_mtime > KEPT_S:
                    file.unlink()

    def is_due(self) -> bool:
        return bool(self.path) and time.monotonic() >= self.due_at

    def save(self, tensors: dict[str, Tensor], history: History) -> None:
        assert self.path
        started = time.monotonic()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.path.with_suffix(f".{secrets.token_hex(4)}")
        try:
            save_file(tensors, draft, {"history": json.dumps(asdict(history))})
            draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)
        self.due_at = time.monotonic() + max(EVERY_S, WORK_PER_SAVE * (time.monotonic() - started))

    def load(self) -> tuple[dict[str, Tensor], History] | None:
        """Nothing if a power cut has torn the file: the fit then starts again."""
        if self.path:
            with suppress(FileNotFoundError, SafetensorError), safe_open(self.path, "pt") as file:
                tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118 (no dict)
                return tensors, History(**json.loads(file.metadata()["history"]))
        return None

    def discard(self) -> None:
        for file in self.path.parent.glob(f"{self.path.stem}.*") if self.path else ():
            file.unlink(missing_ok=True)
