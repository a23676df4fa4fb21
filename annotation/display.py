"""A post as annotators see it: handles masked, links as plain text, and in its own direction."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from collection.models import Post
from tiebreak.projects.models import Project

Spans = Callable[[str], Iterable[tuple[int, int]]]
Part = tuple[str, str]  # its kind (`text`, `handle`, `link` or `term`) and its text

HANDLE = "@USER"
DOMAIN = r"(?:[\w-]++\.)+(?:social|com|org|net|app|dev|io)\b"
# An @ also stands for a letter, as in "b@stard" and "@sshole", and masking those would hide the insult.
SPECIAL = re.compile(
    rf"""
    (?P<link> \b(?:https?://|www\.)[!-~]+ | @?\bURL\b )
    | (?a: (?<![\w.+@-]) \w[\w.+-]*+ @{DOMAIN} )                     # an email address
    | (?: (?<![A-Za-z0-9]) | (?<=\bRT) | (?=@(?a:[A-Z][a-z]|\w*(?:_|\d\b))) )  # within a word, only if like a name
      [@＠] (?!(?i:ss|rse)(?i:e?s|holes?|hats?|wipes?)?\b)
      (?: (?a: {DOMAIN} | \w+ (?:@[\w-]++(?:\.[\w-]++)*)* ) | \w+ )  # Bluesky, X, Mastodon, or another script
    | /?\bu/(?a:[\w-]{{3,}})                                         # Reddit
    """,
    re.VERBOSE,
)


def parts_of(text: str, terms: Iterable[tuple[int, int]] = ()) -> list[Part]:
    kinds = bytearray(len(text))
    for start, end in terms:
        kinds[start:end] = b"\1" * (end - start)

    def plain(start: int, end: int) -> Iterator[Part]:
        for run in re.finditer(b"\0+|\1+", kinds[start:end]):
            yield "term" if run[0][0] else "text", text[start + run.start() : start + run.end()]

    parts: list[Part] = []
    done = 0
    for match in SPECIAL.finditer(text):
        parts += plain(done, match.start())
        parts.append(("link", match[0]) if match["link"] else ("handle", HANDLE))
        done = match.end()
    return [*parts, *plain(done, len(text))]


def direction_of(text: str) -> str:
    """That of most words, handles and links apart. The first word settles a tie."""
    words = [
        next((kind for kind in map(unicodedata.bidirectional, word) if kind in ("L", "R", "AL")), None)
        for word in SPECIAL.sub(" ", text).split()
        if word != "RT"
    ]
    leftward = [kind != "L" for kind in words if kind]
    return "rtl" if leftward and 2 * sum(leftward) + leftward[0] > len(leftward) else "ltr"


def passage(text: str, find_terms: Spans | None) -> dict[str, Any]:
    return {"parts": parts_of(text, find_terms(text) if find_terms else ()), "dir": direction_of(text)}


def present(post: Post, project: Project, find_terms: Spans | None = None) -> dict[str, Any]:
    """Of the post's metadata, only the project's context column is shown."""
    metadata = post.metadata if project.context_column and isinstance(post.metadata, dict) else {}
    context = metadata.get(project.context_column)
    context = "\n".join(map(str, context)) if isinstance(context, list) else "" if context is None else str(context)
    return passage(post.text, find_terms) | {
        "lang": post.language if post.language not in ("", "un", "und") else project.language,
        "context": passage(context, find_terms) if context.strip() else None,
    }
