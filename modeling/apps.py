from importlib import import_module

from django.apps import AppConfig


class ModelingConfig(AppConfig):
    name = "modeling"

    def ready(self) -> None:
        import_module("modeling.takedown")  # it listens for takedowns and deletions
