"""Pre-labels from a file of outside predictions."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from annotation.importing.labels import NO_ANSWER, LabelReader
from annotation.prelabels import Suggestion, set_prelabels
from annotation.schemes.loading import scheme_of
from annotation.schemes.tree import Scheme
from collection.files.columns import column_named, first_column
from collection.files.rows import DoubtfulRow, Reading, Table, as_text, whole_rows
from collection.files.tables import read_table
from collection.models import Post
from modeling.runs.outside import ids_meant_by, prediction_columns
from tiebreak.database import among, batches
from tiebreak.errors import Refusal
from tiebreak.progress import Progress
from tiebreak.projects.models import Project

CONFIDENCE_NAMES = ("confidence", "probability", "score")
Said = dict[str, tuple[str, float | None]]  # by id: the label and its confidence


def import_prelabels(
    project: Project,
    path: Path,
    progress: Progress,
    *,
    file: str = "",
    id_column: str = "",
    label_columns: Sequence[str] = (),
    confidence_column: str = "",
    no_header: bool = False,
) -> dict[str, Any]:
    """They replace all others, and are kept for posts that are queued later too. One bad row changes nothing."""
    scheme = scheme_of(project)
    named = [id_column, *label_columns, confidence_column]
    table = read_table(path, Reading(language=project.language, no_header=no_header), named, file)
    progress.step("Reading the predictions")
    said = _read(table, scheme, id_column, label_columns, confidence_column, progress)
    progress.step("Finding their posts", len(said))
    found: list[Suggestion] = []
    for keys in batches(said):
        meant = list(map(ids_meant_by, keys))
        spelt = among(set(chain.from_iterable(meant)))
        posts = dict(Post.objects.pool(project).filter(key__in=spelt).values_list("key", "pk"))
        found += [(post, *said[key]) for key, other in meant if (post := posts.get(key) or posts.get(other))]
        progress.advance(len(keys))
    whole = list({each[0]: each for each in found if each[1] in scheme.leaves}.values())
    if not whole:
        fault = (
            f"has a whole label, such as {scheme.leaves[-1]}" if found else f"has the id of a post in {project.slug}"
        )
        raise Refusal(f"No row of {table.name} {fault}, so the pre-labels stay as they are.")
    progress.step("Storing pre-labels")
    source = f"file {table.name}"[:100]
    set_prelabels(project, [], "")  # or an earlier file of this name would leave some behind
    withheld = len(whole) - set_prelabels(project, whole, source)
    unknown, partial = len(said) - len(found), len(found) - len(whole)
    summary = f"Stored {len(whole):,} pre-labels from {table.name}."
    notes = {"Withheld as doubtful": withheld, "Ids not in the pool": unknown, "Left out for no whole label": partial}
    summary += "".join(f" {note}: {count:,}." for note, count in notes.items() if count)
    return {"stored": len(whole), "withheld": withheld, "unknown": unknown, "partial": partial, "summary": summary}


def _read(table: Table, scheme: Scheme, key: str, labels: Sequence[str], sure: str, progress: Progress) -> Said:
    key, labels = prediction_columns(table, key, labels)
    sure = column_named(table, sure) if sure else first_column(table, CONFIDENCE_NAMES)
    reader = LabelReader(scheme, {})
    said: Said = {}
    for line, cells in whole_rows(table):
        place = f"{table.name}, {table.unit} {line}"
        try:
            label = reader.path(tuple((column, as_text(cells.get(column))) for column in labels))
        except DoubtfulRow:
            raise Refusal(
                f"{place}: its label is none of the scheme's, which are {', '.join(scheme.leaves)}."
            ) from None
        post, answer = as_text(cells.get(key)), (label, _confidence(as_text(cells.get(sure)), place))
        if said.setdefault(post, answer)[0] != answer[0]:
            raise Refusal(f"{place}: its id came earlier with another label.")
        progress.advance()
    return said


def _confidence(cell: str, place: str) -> float | None:
    if cell.casefold() in NO_ANSWER - {"nan"}:  # which is what a broken model writes
        return None
    try:
        value = float(cell.removesuffix("%").replace(",", ".")) / (100 if cell.endswith("%") else 1)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise Refusal(f"{place}: its confidence must lie between 0 and 1, or be a percentage such as 85%.")
    return value
