"""The offensive posts that a detection starts from."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from annotation.sampling.guided import usable_examples
from annotation.schemes.loading import scheme_of
from collection.files.posts import read_posts
from collection.files.rows import Reading, Rejected
from collection.records import PostRecord
from tiebreak.errors import Refusal
from tiebreak.projects.models import Project

FEWEST, MOST = 2, 10_000
LONGEST = 2000  # characters of a post that are read, so that memory has a bound


class Examples(NamedTuple):
    posts: list[PostRecord]
    notes: list[str]


def read_examples(project: Project, path: Path, text_column: str = "", no_header: bool = False) -> Examples:
    """Rows whose `label` is an inoffensive one are left out, so that a gold export will do."""
    scheme, posts, notes, inoffensive = scheme_of(project), [], [], 0
    harmless = {label.casefold() for label in scheme.answers if not scheme.is_offensive(label)}
    rejected: list[Rejected] = []
    for row in read_posts(path, text_column, reading=Reading(language=project.language, no_header=no_header)):
        if isinstance(row, Rejected):
            rejected.append(row)
        elif any(name.lower() == "label" and str(cell).casefold() in harmless for name, cell in row.metadata.items()):
            inoffensive += 1
        else:
            posts.append(row)
        if len(posts) > MOST:
            return Examples(posts, [])  # for `require_enough` to refuse
    usable = usable_examples(project, posts)
    if unfit := len(posts) - len(usable):
        notes.append(f"Examples left out because they are test posts, or were taken down: {unfit:,}.")
    if inoffensive:
        notes.append(f"Examples left out because their label is not an offensive one: {inoffensive:,}.")
    if rejected:
        first = rejected[0]
        notes.append(f"Examples that could not be read: {len(rejected):,}. Line {first.line}: {first.reason}")
    return Examples(usable, notes)


def typed_examples(texts: Iterable[str]) -> Examples:
    return Examples([PostRecord("", text.strip()) for text in texts if text.strip()], [])


def require_enough(count: int) -> None:
    if count < FEWEST:
        raise Refusal(f"A detection needs at least {FEWEST} offensive examples, and has {count}. Try a hundred.")
    if count > MOST:
        raise Refusal(f"A detection takes at most {MOST:,} examples. With more labels than that, train a model.")
