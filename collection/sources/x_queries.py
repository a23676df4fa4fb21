"""Building X queries and stream rules."""

from collections.abc import Iterable

from collection.lexicons.terms import active_terms, lexicon_named
from collection.models import Source
from collection.sources import config
from collection.text.languages import FUNCTION_WORDS
from tiebreak.errors import Refusal

NO_RETWEETS = "-is:retweet"
LENGTHS = {"x-search": "X_QUERY_LENGTH", "x-archive": "X_ARCHIVE_QUERY_LENGTH", "x-stream": "X_RULE_LENGTH"}
X_CODES = {"he": "iw", "id": "in"}  # X keeps the old ones


def queries_of(source: Source) -> list[str]:
    limit, strategy = int(config.text(LENGTHS[source.kind])), source.options["strategy"]
    if strategy == "query":
        if (length := length_of(source.options["query"])) > limit:
            raise Refusal(f"The query has {length} characters, and X allows {limit}.")
        return [source.options["query"]]
    filters = f" lang:{X_CODES.get(source.language, source.language)}" if source.language else ""
    filters += f" {NO_RETWEETS}"
    if source.kind == Source.Kind.X_STREAM and (share := source.options["sample"]) < 100:
        filters += f" sample:{share}"
    if strategy == "lexicon":
        terms = list(active_terms(lexicon_named(source.project, source.lexicon)))
    elif not (terms := (source.options["words"] or FUNCTION_WORDS.get(source.language, "")).replace(",", " ").split()):
        raise Refusal(f"There is no list of common words for “{source.language}”. Enter about ten.")
    queries = pack(terms, filters, limit)
    if source.kind == Source.Kind.X_STREAM and len(queries) > (most := int(config.text("X_RULES"))):
        raise Refusal(f"The lexicon needs {len(queries):,} stream rules, and X allows {most:,}. Use fewer terms.")
    return queries


def length_of(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2  # the stricter count, where an emoji is two


def pack(terms: Iterable[str], filters: str, limit: int) -> list[str]:
    """Join the terms into few queries: the longest first, each into the fullest query that still has room for it."""
    room = limit - length_of(f"(){filters}") + len(" OR ")
    keywords = {keyword for term in terms if (keyword := _keyword(term))}
    if not keywords:
        raise Refusal("There are no terms to search for.")
    groups: list[list[str]] = []
    by_space_left: list[list[list[str]]] = [[] for _ in range(room + 1)]
    for keyword in sorted(keywords, key=lambda keyword: (-length_of(keyword), keyword)):
        if (size := length_of(keyword) + len(" OR ")) > room:
            raise Refusal(f"The term “{keyword[:40]}…” is too long for an X query.")
        if space := next((space for space in range(size, room) if by_space_left[space]), 0):
            group = by_space_left[space].pop()
        else:
            groups.append(group := [])
        group.append(keyword)
        by_space_left[(space or room) - size].append(group)
    return [f"({' OR '.join(group)}){filters}" for group in groups]


def _keyword(term: str) -> str:
    """Quotes keep a phrase together, and keep a term from being read as an operator."""
    words = " ".join(term.lower().replace('"', " ").replace("\\", " ").split())
    return words if not words or (words.isalnum() and words not in ("or", "and")) else f'"{words}"'
