"""Schemes from presets, from YAML and from the database."""

from pathlib import Path

from annotation.models import SchemeVersion
from annotation.schemes.tree import Scheme
from tiebreak.errors import Refusal
from tiebreak.projects.models import Project

PRESET_FOLDER = Path(__file__).with_name("presets")
PRESETS = ("olid", "binary", "dravidian", "severity")


def scheme_from_yaml(source: bytes | str) -> Scheme:
    import yaml

    try:
        return Scheme.parse(yaml.safe_load(source))
    except yaml.YAMLError as error:
        raise Refusal(f"The scheme is not valid YAML: {' '.join(str(error).split())}") from None


def preset(name: str) -> tuple[Scheme, str]:
    """A preset's scheme and its guidelines."""
    guidelines = PRESET_FOLDER / f"{name}.md"
    scheme = scheme_from_yaml((PRESET_FOLDER / f"{name}.yaml").read_bytes())
    return scheme, guidelines.read_text(encoding="utf-8") if guidelines.exists() else ""


def current_version(project: Project | int) -> SchemeVersion:
    return SchemeVersion.objects.filter(project=project).latest("number")


def scheme_of(project: Project) -> Scheme:
    return current_version(project).scheme
