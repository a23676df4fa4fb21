"""Finding and reading recipe files. Light enough for the web process to import at start-up."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from tiebreak.errors import Refusal

RecipeData = dict[str, Any]

FOLDER = Path(__file__).with_name("recipes")
LARGEST = 100_000  # bytes
DEEPEST = 20
TARGETS = {
    "levels": "One model for each level",
    "flat": "Whole labels as flat classes",
    "binary": "Offensive or not",
    "grades": "The scheme's derived grades, such as severity",
}


class _Loader(yaml.SafeLoader):
    """Also reads 1e-3 as a number, which YAML 1.1 takes for text."""


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"\d+(\.\d*)?[eE][-+]?\d+$"), list("0123456789"))


def built_in() -> list[str]:
    return sorted(file.stem for file in FOLDER.glob("*.yaml"))


def find_recipe(name: str) -> tuple[str, RecipeData]:
    """By the name of a built-in recipe, or the path of a file."""
    file = FOLDER / f"{name}.yaml" if name in built_in() else Path(name)
    if not file.is_file():
        raise Refusal(f"There is no recipe “{name}”. Name a YAML file, or one of {', '.join(built_in())}.")
    with file.open("rb") as content:
        return file.stem, read_recipe(content.read(LARGEST + 1))


def read_recipe(content: bytes) -> RecipeData:
    """With `extends`, keys replace those of a built-in recipe, except that `defaults` and `more_models` add to it."""
    if len(content) > LARGEST:
        raise Refusal(f"A recipe is at most {LARGEST:,} bytes long.")
    try:
        data = yaml.load(content, _Loader)
        _count_values(data, iter(range(LARGEST)))
    except RecursionError:
        raise Refusal("The recipe is nested too deeply, or contains itself.") from None
    except yaml.YAMLError as error:
        raise Refusal(f"The recipe is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(data, dict):
        raise Refusal("A recipe is a YAML mapping with at least the key `models`.")
    if "extends" not in data:
        return data
    if (parent := data.pop("extends")) not in built_in():
        raise Refusal(f"The recipe extends “{parent}”. Choose from {', '.join(built_in())}.")
    base = find_recipe(parent)[1]
    if isinstance(data.get("defaults"), dict):
        data["defaults"] = base.get("defaults", {}) | data["defaults"]
    if isinstance(data.get("more_models"), dict) and isinstance(models := data.get("models", base["models"]), dict):
        data["models"] = models | data.pop("more_models")
    return base | {"paper": "", "description": ""} | data


def _count_values(data: Any, allowance: Iterator[int], depth: int = 0) -> None:
    """Aliases of aliases can stand for billions."""
    if next(allowance, None) is None or depth > DEEPEST:
        raise Refusal("The recipe is too large or too deeply nested, once its aliases are written out.")
    for value in data.values() if isinstance(data, dict) else data if isinstance(data, list | tuple) else ():
        _count_values(value, allowance, depth + 1)
