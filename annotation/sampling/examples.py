"""Files of posts that a draw or a detection is to find more of."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from annotation.importing.labels import LabelReader, shown
from annotation.schemes.loading import scheme_of
from annotation.schemes.tree import Scheme, deeper
from collection.files.posts import read_posts
from collection.files.rows import Reading, Rejected, as_text, plain_name
from collection.records import PostRecord
from collection.sampling.plan import OFFENSIVE
from collection.splits import TEST
from collection.takedown import barred, mark_of
from tiebreak.database import among, batches
from tiebreak.errors import Refusal
from tiebreak.projects.models import Project

MOST_READ = 10_000  # reading stops just past it, for the caller to refuse so many


class Examples(NamedTuple):
    posts: list[PostRecord]
    notes: list[str]
    rejected: Sequence[Rejected] = ()


def read_examples(
    project: Project, path: Path, text_column: str = "", no_header: bool = False, aim: str = OFFENSIVE
) -> Examples:
    """Read as an import reads posts. Those whose `label` goes against the aim are left out, so an export will do."""
    scheme = scheme_of(project)
    reader, labels = LabelReader(scheme, {}), dict[str, list[str] | None]()
    posts, rejected, unwanted = [], list[Rejected](), 0
    for row in read_posts(path, text_column, reading=Reading(language=project.language, no_header=no_header)):
        if isinstance(row, Rejected):
            rejected.append(row)
            continue
        label = next((as_text(cell) for name, cell in row.metadata.items() if plain_name(name) == "label"), "")
        if label and label not in labels:
            labels[label] = reader.meanings("label", label)
        if (meanings := labels.get(label)) and not any(_fits(scheme, meaning, aim) for meaning in meanings):
            unwanted += 1
        else:
            posts.append(row)
        if len(posts) > MOST_READ:
            return Examples(posts, [])
    _require_plain_labels(path.name, labels)
    usable, notes = _usable(project, posts), []
    if unfit := len(posts) - len(usable):
        notes.append(f"Examples left out because they are test posts, or were taken down: {unfit:,}.")
    if unwanted:
        wanted = aim if aim in scheme.answers else "an offensive one"
        notes.append(f"Examples left out because their label is not {wanted}: {unwanted:,}.")
    if rejected:
        first = rejected[0]
        notes.append(f"Examples that could not be read: {len(rejected):,}. Line {first.line}: {first.reason}")
    return Examples(usable, notes, rejected)


def _fits(scheme: Scheme, label: str, aim: str) -> bool:
    return deeper(label, aim) is not None if aim in scheme.answers else scheme.is_offensive(label)


def _require_plain_labels(file: str, labels: dict[str, list[str] | None]) -> None:
    """Among several labels, one from another scheme, such as 0, may well mark the posts that are not wanted."""
    unknown = [label for label, meanings in labels.items() if meanings == []]
    if unknown and len(labels) > 1:
        raise Refusal(
            f"{file} has several labels, and {shown(unknown[0])} is none of the scheme's, so it is not clear which "
            "posts are examples. Use the scheme's labels, or keep only the examples and remove that column."
        )


def _usable(project: Project, examples: list[PostRecord]) -> list[PostRecord]:
    """Less the project's test posts, which must choose nothing, and texts that were taken down.

    An export holds the first kind, and an old one the second.
    """
    tested: set[tuple[str, str]] = set()
    for some in batches(examples):
        posts = project.posts.filter(key__in=among(post.id for post in some), split=TEST)
        tested.update(posts.values_list("key", "text"))
    gone = barred(project.pk, ((post.text, mark_of(post.text, "")) for post in examples))
    return [post for post in examples if (post.id, post.text) not in tested and post.text not in gone]


def examples_in(project: Project, path: Path, aim: str = OFFENSIVE) -> Examples:
    """For a draw, which has so few that each must be readable."""
    examples = read_examples(project, path, aim=aim)
    for line, reason in examples.rejected:
        raise Refusal(f"{path.name}, line {line}: {reason}")
    if not examples.posts:
        raise Refusal(" ".join([f"{path.name} holds no examples to go by.", *examples.notes]))
    return examples
