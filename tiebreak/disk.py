from contextlib import suppress
from typing import Any

from django.core.files.storage import FileSystemStorage


class DiskStorage(FileSystemStorage):
    """Django's own would leave half a file behind, and so keep a disk full that the file has filled."""

    def _save(self, name: str, content: Any) -> str:
        try:
            return str(super()._save(name, content))  # type: ignore[misc]
        except OSError:
            with suppress(OSError):
                self.delete(name)  # `save` chose this name because no file had it
            raise
