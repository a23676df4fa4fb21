import pkgutil
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from django.apps import apps


@cache
def modules_in(package: str) -> list[ModuleType]:
    """Every module of a sub-package (`pages`, `api` or `jobs`) of our apps, so that the base need not import them."""
    found = []
    for app in apps.get_app_configs():
        spec = None if app.name.startswith("django") else find_spec(f"{app.name}.{package}")
        if spec and spec.submodule_search_locations:
            names = pkgutil.iter_modules(spec.submodule_search_locations, f"{spec.name}.")
            found += [import_module(module.name) for module in names]
    return found
