"""A stored lexicon's terms."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from xxhash import xxh3_64_hexdigest

from collection.models import Lexicon, Term
from collection.text.matching import Matcher
from collection.text.normalise import keeps_accents
from collection.text.tokens import token_line
from tiebreak.database import batches, insert_rows
from tiebreak.errors import Refusal
from tiebreak.projects.models import Project


class Entry(NamedTuple):
    text: str
    category: str = ""
    inclusive: bool = False


def lexicon_named(project: Project, name: str) -> Lexicon:
    if lexicon := project.lexicons.filter(name=name).first():
        return lexicon
    known = ", ".join(project.lexicons.order_by("name").values_list("name", flat=True))
    hint = f"There are: {known}." if known else "Add one under Lexicons, or with `tiebreak lexicon add`."
    raise Refusal(f"There is no lexicon “{name}” in {project.slug}. {hint}")


def active_rows(lexicon: Lexicon) -> QuerySet[Term]:
    rows = lexicon.terms.filter(enabled=True).exclude(category__in=lexicon.categories_off)
    return rows.filter(inclusive=False) if lexicon.conservative else rows


def categories_by_term(rows: QuerySet[Term]) -> dict[str, list[str]]:
    terms: dict[str, list[str]] = {}
    for text, category in rows.order_by("pk").values_list("text", "category"):
        terms.setdefault(text, []).append(category)
    return terms


def active_terms(lexicon: Lexicon) -> dict[str, list[str]]:
    """The terms that are switched on, at the chosen level, each with those of its categories that are chosen."""
    return categories_by_term(active_rows(lexicon))


def terms_hash(terms: Iterable[str]) -> str:
    return xxh3_64_hexdigest("\n".join(sorted(terms)).encode())


def record_of(lexicon: Lexicon) -> dict[str, Any]:
    """What a draw keeps of a lexicon, which may change or go afterwards."""
    terms = active_terms(lexicon)
    return {
        "name": lexicon.name,
        "source": lexicon.source,
        "terms": len(terms),
        "terms_hash": terms_hash(terms),
        "conservative": lexicon.conservative,
        "categories_off": lexicon.categories_off,
        "terms_off": sorted(set(lexicon.terms.filter(enabled=False).values_list("text", flat=True))),
    }


def matcher_for(lexicon: Lexicon) -> Matcher:
    return Matcher(active_terms(lexicon), lexicon.project.language)


def distinct_entries(entries: Iterable[Entry], language: str = "") -> list[Entry]:
    """One entry for each term and category, in the term's first spelling and at its strictest level."""
    spellings: dict[str, str] = {}
    inclusive: dict[tuple[str, str], bool] = {}
    for entry in entries:
        if (line := token_line(entry.text, keeps_accents(language))).strip():
            key = spellings.setdefault(line, " ".join(entry.text.split())), entry.category
            inclusive[key] = inclusive.get(key, True) and entry.inclusive
    return [Entry(*key, level) for key, level in inclusive.items()]


def create_lexicon(
    project: Project, name: str, entries: Iterable[Entry], source: str = "", licence: str = ""
) -> Lexicon:
    name, rows = name.strip(), distinct_entries(entries, project.language)
    if not 0 < len(name) <= 60 or not name.isprintable():
        raise Refusal("A lexicon needs a name of up to 60 characters.")
    if not rows:
        raise Refusal(f"{source or name} holds no terms.")
    with transaction.atomic():
        lexicon, new = project.lexicons.get_or_create(name=name, defaults={"source": source[:255], "licence": licence})
        if not new:
            raise Refusal(f"{project.slug} has a lexicon “{name}” already. Choose another name, or remove that one.")
        insert_rows(Term, Entry._fields, rows, lexicon_id=lexicon.pk)
    return lexicon


@transaction.atomic
def switch_terms(lexicon: Lexicon, texts: Iterable[str], enabled: bool) -> None:
    accents = keeps_accents(lexicon.project.language)
    wanted = {token_line(text, accents): text for text in texts}
    stored = (
        {token_line(text, accents): text for text in lexicon.terms.values_list("text", flat=True)} if wanted else {}
    )
    if unknown := [text for line, text in wanted.items() if line not in stored]:
        raise Refusal(f"“{lexicon.name}” has no term “{unknown[0][:80]}”.")
    for lines in batches(wanted):
        lexicon.terms.filter(text__in=[stored[line] for line in lines]).update(enabled=enabled)
