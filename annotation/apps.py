from importlib import import_module

from django.apps import AppConfig


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        for listener in ("annotation.queue.leaving", "annotation.takedown"):  # for signals from the apps below
            import_module(listener)
