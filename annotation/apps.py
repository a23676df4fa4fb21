from importlib import import_module

from django.apps import AppConfig


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        for listener in ("queue.leaving", "takedown", "gold.takedown"):  # for signals from the apps below
            import_module(f"annotation.{listener}")
