"""Schemes from presets, from YAML and from the database."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

lazy import yaml

from annotation.models import SchemeVersion
from annotation.schemes.tree import Scheme
from tiebreak.errors import Refusal
from tiebreak.prepared import prepared
from tiebreak.projects.models import Project

PRESET_FOLDER = Path(__file__).with_name("presets")
PRESETS = ("olid", "binary", "dravidian", "severity")
LARGEST_FILE = 500_000
MOST_VALUES = 20_000
SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
KEY_ORDER = ("name", "code", "title", "offensive", "definition", "examples", "question", "ordered", "answers", "grades")


def scheme_from_yaml(source: bytes | str) -> Scheme:
    """Every value is read as text, or YAML would take the codes OFF and NO for false, and 1 for a number."""
    if len(source) > LARGEST_FILE:
        raise Refusal(f"A scheme file has at most {LARGEST_FILE:,} bytes.")
    try:
        tree = yaml.compose(source, yaml.BaseLoader)
        return Scheme.parse(_plain(tree, iter(range(MOST_VALUES))))
    except yaml.YAMLError as error:
        raise Refusal(f"The scheme is not valid YAML: {' '.join(str(error).split())}") from None
    except RecursionError:
        raise Refusal("The scheme is nested too deeply, or contains itself.") from None


def _plain(node: Any, allowance: Iterator[int]) -> Any:
    """Aliases are written out, within a limit."""
    if next(allowance, None) is None:
        raise Refusal("The scheme is too large.")
    if node is None or node.id == "scalar":
        return node and node.value
    if node.id == "sequence":
        return [_plain(child, allowance) for child in node.value]
    data: dict[str, Any] = {}
    for key, child in node.value:
        if key.id != "scalar" or key.value in data:
            raise Refusal(f"Line {key.start_mark.line + 1} of the scheme repeats a key. Is a dash missing?")
        value = _plain(child, allowance)
        data[key.value] = SWITCHES.get(str(value).lower(), value) if key.value in ("offensive", "ordered") else value
    return data


def scheme_as_yaml(scheme: Scheme) -> str:
    def in_order(data: Any) -> Any:  # PostgreSQL does not keep the order of keys
        if isinstance(data, dict):
            keys = [key for key in KEY_ORDER if key in data] + [key for key in data if key not in KEY_ORDER]
            return {key: in_order(data[key]) for key in keys}
        return [in_order(part) for part in data] if isinstance(data, list) else data

    return yaml.safe_dump(in_order(scheme.data), allow_unicode=True, sort_keys=False, width=110)


def preset(name: str) -> tuple[Scheme, str]:
    """A preset's scheme and its guidelines."""
    guidelines = PRESET_FOLDER / f"{name}.md"
    scheme = scheme_from_yaml((PRESET_FOLDER / f"{name}.yaml").read_bytes())
    return scheme, guidelines.read_text(encoding="utf-8") if guidelines.exists() else ""


_latest_version = prepared(lambda project: SchemeVersion.objects.filter(project=project).order_by("-number")[:1])


def current_version(project: Project | int) -> SchemeVersion:
    return _latest_version(project)[0]


def scheme_of(project: Project) -> Scheme:
    return current_version(project).scheme
