"""Files that users bring to a run: posts to predict, HateCheck's cases, and outside predictions."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.db import transaction

from annotation.gold.formats import write_export
from annotation.gold.snapshots import gold_records
from annotation.gold.tables import Table as Export
from annotation.models import Snapshot
from collection.files.columns import column_named, describe_columns, usual_column
from collection.files.posts import read_posts
from collection.files.rows import Cells, Reading, Rejected, Table, as_text
from collection.files.tables import read_table
from collection.records import PostRecord
from modeling.learning.hatecheck import Outcome, summarise
from modeling.models import Run
from modeling.runs.predicting import BATCH, describe_prediction, predict, require_model
from tiebreak.database import batches
from tiebreak.errors import Refusal
from tiebreak.jobs.models import Job
from tiebreak.progress import Progress
from tiebreak.spreadsheets import unescape_cell

if TYPE_CHECKING:
    from modeling.learning.design import Task


def predict_file(
    run: Run, path: Path, out: Path, progress: Progress, text: str = "", key: str = "", reading: Reading | None = None
) -> tuple[int, list[Rejected]]:
    """Returns how many rows were written, and those that could not be read."""
    require_model(run)
    if out.exists() and path.exists() and out.samefile(path):
        raise Refusal("--out names the file to be read. Give another.")
    rejected: list[Rejected] = []

    def rows() -> Iterator[dict[str, Any]]:
        for batch in batches(read_posts(path, text, key, reading), BATCH):
            rejected.extend(row for row in batch if isinstance(row, Rejected))
            posts = [row for row in batch if isinstance(row, PostRecord)]
            for post, prediction in zip(posts, predict(run, [post.text for post in posts]), strict=True):
                yield {"id": post.id, "text": post.text, **describe_prediction(prediction)}

    export = Export(("id", "text", "label", "confidence", "probabilities"), rows())
    write_export(export, out, progress)
    return export.written, rejected


def whole_rows(table: Table) -> Iterator[tuple[int, Cells]]:
    """A score from part of a file would mislead, so one bad row stops it."""
    for row in table.rows:
        if isinstance(row, Rejected):
            raise Refusal(f"{table.name}, {table.unit} {row.line}: {row.reason}")
        yield row


def run_hatecheck(run: Run, path: Path, name: str = "") -> dict[str, Any]:
    require_model(run)
    table = read_table(path, Reading(language=run.project.language), ["test_case", "functionality"], name)
    columns = [column_named(table, column) for column in ("test_case", "functionality", "target_ident")]
    cases = [[as_text(cells.get(column)) for column in columns] for _, cells in whole_rows(table)]
    if not cases or not all(text and test for text, test, _ in cases):
        raise Refusal(f"{table.name} needs a test_case and a functionality in every row.")
    predictions = predict(run, [text for text, _, _ in cases])
    outcomes = [
        Outcome(test, target, said.offensive) for (_, test, target), said in zip(cases, predictions, strict=True)
    ]
    run.hatecheck = {"file": table.name, "cases": len(cases), **summarise(outcomes)}
    run.save(update_fields=["hatecheck"])
    return dict(run.hatecheck)


def score_outside(
    snapshot: Snapshot,
    path: Path,
    name: str = "",
    *,
    id_column: str = "",
    label_columns: Sequence[str] = (),
    reading: Reading | None = None,
    target: str = "",
    job: Job | None = None,
) -> Run:
    """Score a file of predictions for the snapshot's test posts, and keep the result as a run."""
    import numpy as np

    from modeling.learning.design import Design, choose_target, tasks_for
    from modeling.learning.predictor import Answers
    from modeling.learning.report import score_predictions
    from modeling.runs.training import record_results

    target = choose_target(snapshot.scheme, target, "")
    design = Design(gold_records(snapshot), tasks_for(snapshot.scheme, target))
    if design.fold_count:
        raise Refusal(f"Snapshot {snapshot.pk} has no test posts to score against.")
    table = read_table(path, reading, [id_column, *label_columns], name)
    ids = [design.ids[row] for row in design.scored]
    said = _read_answers(table, id_column, label_columns, design.tasks, set(ids))
    if missing := [key for key in ids if key not in said]:
        raise Refusal(
            f"{table.name} has no row for {len(missing):,} of the {len(ids):,} test posts, such as id {missing[0]}."
        )
    name = Path(table.name).stem[:60]
    predictions = {name: [Answers(None, classes) for classes in np.array([said[key] for key in ids]).T]}
    report = score_predictions(design, predictions, name, None)
    report["notes"] = ["These predictions came from a file, so Tiebreak cannot tell what their model was trained on."]
    with transaction.atomic():
        run = Run.objects.create(project=snapshot.project, snapshot=snapshot, name=name, target=target, job=job)
        record_results(run, design, predictions, report)
    return run


def _read_answers(
    table: Table, key: str, labels: Sequence[str], tasks: "list[Task]", wanted: set[str]
) -> dict[str, list[int]]:
    """Each post's class at each level, or -1. One column holds paths; several give the levels in order."""
    key = column_named(table, key) if key else usual_column(table, "id")
    labels = [column_named(table, column) for column in labels] or [usual_column(table, "label")]
    if not key or not labels[0]:
        raise Refusal(
            f"{table.name} needs columns named id and label, or the options that name them. {describe_columns(table)}"
        )
    if len(labels) > len(tasks):
        raise Refusal(f"There are {len(labels)} label columns for {len(tasks)} levels.")
    spellings = spellings_of([label for task in tasks for label in (*task.class_of, *task.classes)])
    said: dict[str, list[int]] = {}
    for line, cells in whole_rows(table):
        post = as_text(cells.get(key))
        if (post := post if post in wanted else unescape_cell(post)) not in wanted:
            continue
        classes = []
        for number, task in enumerate(tasks):
            cell = as_text(cells.get(labels[min(number, len(labels) - 1)])).casefold()
            if cell not in spellings and (not number or cell not in ("", "null")):
                raise Refusal(f"{table.name}, {table.unit} {line}: its label is none of the scheme's.")
            label = spellings.get(cell, "")
            label = task.class_of.get(label, label)
            classes.append(task.classes.index(label) if label in task.classes else -1)
        if said.setdefault(post, classes) != classes:
            raise Refusal(f"{table.name}, {table.unit} {line}: id {post} came earlier with another label.")
    return said


def spellings_of(paths: list[str]) -> dict[str, str]:
    """A path may be given whole, or by its last answer if no other path ends so."""
    endings = [path.rpartition("/")[2].casefold() for path in dict.fromkeys(paths)]
    short = {end: path for end, path in zip(endings, dict.fromkeys(paths), strict=True) if endings.count(end) == 1}
    return short | {path.casefold(): path for path in paths}
