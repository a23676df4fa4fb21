from typing import Any

from django.apps import AppConfig


def _forget(post_ids: list[int], **kwargs: Any) -> None:
    from collection.search import forget  # its tokeniser is slow to import, and most commands need none

    forget(post_ids)


class CollectionConfig(AppConfig):
    name = "collection"

    def ready(self) -> None:
        from collection.takedown import taken_down

        taken_down.connect(_forget)
