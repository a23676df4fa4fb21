from importlib import import_module
from typing import Any

from django.apps import AppConfig
from django.db import transaction


def _forget(post_ids: list[int], **kwargs: Any) -> None:
    from collection.search import forget  # its tokeniser is slow to import, and most commands need none

    forget(post_ids)


def _discard_database_copies(**kwargs: Any) -> None:
    from tiebreak.hosting.upgrading import discard_copies

    transaction.on_commit(lambda: discard_copies(at_once=True))


class CollectionConfig(AppConfig):
    name = "collection"

    def ready(self) -> None:
        from collection.takedown import taken_down
        from tiebreak.projects.archiving import deleting

        taken_down.connect(_forget)
        taken_down.connect(_discard_database_copies)
        deleting.connect(_discard_database_copies)
        import_module("collection.archiving")  # it listens for projects that close
