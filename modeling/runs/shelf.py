import secrets
from typing import Any

import orjson
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from modeling.models import Artifact, Run
from tiebreak.database import batches

INPUTS, MODEL, PREDICTIONS = "inputs.json", "model.skops", "predictions.npz"


class RunShelf:
    """A run's files by name, in Django's storage, which every worker can reach."""

    def __init__(self, run: Run) -> None:
        self.run = run

    def __contains__(self, name: str) -> bool:
        return self.run.artifacts.filter(name=name).exists()

    def __getitem__(self, name: str) -> bytes:
        with self.run.artifacts.get(name=name).file.open("rb") as file:
            return bytes(file.read())

    def __setitem__(self, name: str, content: bytes) -> None:
        path = default_storage.save(f"runs/{self.run.pk}/{secrets.token_hex(4)}-{name}", ContentFile(content))
        if not Artifact.objects.get_or_create(run=self.run, name=name, defaults={"file": path})[1]:
            default_storage.delete(path)  # a second worker did the same piece

    def inputs(self) -> dict[str, Any]:
        """What the run froze at its start beside the snapshot: its posts and the project's lexicons."""
        return dict(orjson.loads(self[INPUTS]))

    def discard_pieces(self) -> None:
        pieces = self.run.artifacts.exclude(name__in=(INPUTS, MODEL, PREDICTIONS))
        for pks in batches(list(pieces.values_list("pk", flat=True)), 100):
            Artifact.objects.filter(pk__in=pks).delete()
