from django.apps import AppConfig


class CollectionConfig(AppConfig):
    name = "collection"

    def ready(self) -> None:
        from collection.search import forget
        from collection.takedown import taken_down

        taken_down.connect(forget)
