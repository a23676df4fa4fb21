"""Adding a lexicon from wherever it comes, and choosing from it."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from collection.lexicons import hurtlex
from collection.lexicons.reading import read_lexicon
from collection.lexicons.terms import active_terms, create_lexicon
from collection.models import Lexicon
from tiebreak.errors import Refusal
from tiebreak.files import on_disk
from tiebreak.projects.audit import record
from tiebreak.projects.models import Project

LARGEST_UPLOAD = 50 * 10**6


def add_file(project: Project, name: str, path: Path, file_name: str = "") -> Lexicon:
    entries = read_lexicon(path, file_name, project.language)
    licence = hurtlex.LICENCE if hurtlex.is_hurtlex(entries) else ""
    return create_lexicon(project, name, entries, file_name or path.name, licence)


def add_upload(project: Project, file: Any, name: str = "") -> Lexicon:
    if file.size > LARGEST_UPLOAD:
        raise Refusal(f"A lexicon file has at most {LARGEST_UPLOAD // 10**6} MB.")
    with on_disk(file) as path:
        return add_file(project, name or Path(file.name).stem[:60], path, file.name)


def add_hurtlex(project: Project, name: str, source: str) -> Lexicon:
    """`source` is like `hurtlex:FA`."""
    language = hurtlex.language_of(source)
    return create_lexicon(project, name, hurtlex.fetch_hurtlex(language), hurtlex.PREFIX + language, hurtlex.LICENCE)


def remove_lexicon(lexicon: Lexicon) -> None:
    lexicon.delete()
    record(lexicon.project, "delete", f"Removed the lexicon “{lexicon.name}”.")


def categories_of(lexicon: Lexicon) -> list[str]:
    return sorted(lexicon.terms.values_list("category", flat=True).distinct())


def choose_from(lexicon: Lexicon, categories: Collection[str] | None, conservative: bool | None) -> None:
    """None leaves a choice as it is."""
    if categories is not None:
        known, wanted = categories_of(lexicon), {category.casefold() for category in categories}
        if unknown := wanted - {category.casefold() for category in known}:
            has = ", ".join(filter(None, known)) or "none"
            raise Refusal(f"“{lexicon.name}” has no category “{min(unknown)}”. It has: {has}.")
        lexicon.categories_off = [category for category in known if category.casefold() not in wanted]
    if conservative is not None:
        lexicon.conservative = conservative
    lexicon.save(update_fields=["categories_off", "conservative"])


def describe_lexicon(lexicon: Lexicon) -> dict[str, Any]:
    return {
        "name": lexicon.name,
        "source": lexicon.source,
        "terms": lexicon.terms.values("text").distinct().count(),
        "active": len(active_terms(lexicon)),
        "categories": [name for name in categories_of(lexicon) if name and name not in lexicon.categories_off],
        "level": "conservative" if lexicon.conservative else "inclusive",
        "licence": lexicon.licence,
    }
