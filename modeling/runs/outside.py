"""Scoring a file of predictions that were made elsewhere."""

from collections.abc import Sequence
from pathlib import Path

from django.db import transaction
lazy import numpy as np

from annotation.gold.snapshots import gold_records
from annotation.importing.labels import NO_ANSWER
from annotation.models import Snapshot
from collection.files.columns import column_named, describe_columns, usual_column
from collection.files.posts import WITH_POINT
from collection.files.rows import Reading, Table, as_text, whole_rows
from collection.files.tables import read_table
from modeling.models import Run
from tiebreak.errors import Refusal
from tiebreak.jobs.models import Job
from tiebreak.spreadsheets import unescape_cell
lazy from modeling.learning.design import Design, Task, choose_target, tasks_for
lazy from modeling.learning.predictor import Answers
lazy from modeling.learning.report import score_predictions
lazy from modeling.runs.training import record_results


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


def prediction_columns(table: Table, key: str, labels: Sequence[str]) -> tuple[str, list[str]]:
    """The column of ids and those of labels: as asked for, or else by their usual names."""
    key = column_named(table, key) if key else usual_column(table, "id")
    labels = [column_named(table, column) for column in labels] or [usual_column(table, "label")]
    if not key or not labels[0]:
        raise Refusal(
            f"{table.name} needs columns named id and label, or the options that name them. {describe_columns(table)}"
        )
    return key, labels


def ids_meant_by(cell: str) -> tuple[str, str]:
    """As it stands, or else as it was before an export escaped it or pandas gave it a decimal point."""
    return cell, cell.removesuffix(".0") if WITH_POINT.fullmatch(cell) else unescape_cell(cell)


def _read_answers(
    table: Table, key: str, labels: Sequence[str], tasks: list[Task], wanted: set[str]
) -> dict[str, list[int]]:
    """Each post's class at each level, or -1. One column holds paths; several give the levels in order."""
    key, labels = prediction_columns(table, key, labels)
    if len(labels) > len(tasks):
        raise Refusal(f"There are {len(labels)} label columns for {len(tasks)} levels.")
    spellings = _spellings_of([label for task in tasks for label in (*task.class_of, *task.classes)])
    said: dict[str, list[int]] = {}
    for line, cells in whole_rows(table):
        if not (post := next(filter(wanted.__contains__, ids_meant_by(as_text(cells.get(key)))), "")):
            continue
        classes = []
        for number, task in enumerate(tasks):
            cell = as_text(cells.get(labels[min(number, len(labels) - 1)])).casefold()
            if cell not in spellings and (not number or cell not in NO_ANSWER):
                raise Refusal(f"{table.name}, {table.unit} {line}: its label is none of the scheme's.")
            label = spellings.get(cell, "")
            label = task.class_of.get(label, label)
            classes.append(task.classes.index(label) if label in task.classes else -1)
        if said.setdefault(post, classes) != classes:
            raise Refusal(f"{table.name}, {table.unit} {line}: id {post} came earlier with another label.")
    return said


def _spellings_of(paths: list[str]) -> dict[str, str]:
    """A path may be given whole, or by its last answer if no other path ends so."""
    endings = [path.rpartition("/")[2].casefold() for path in dict.fromkeys(paths)]
    short = {end: path for end, path in zip(endings, dict.fromkeys(paths), strict=True) if endings.count(end) == 1}
    return short | {path.casefold(): path for path in paths}
