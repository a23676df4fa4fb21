"""Files that users bring to a run: posts to predict, and HateCheck's cases."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotation.gold.formats import write_export
from annotation.gold.tables import Table as Export
from collection.files.columns import column_named
from collection.files.posts import read_posts
from collection.files.rows import Reading, Rejected, as_text, whole_rows
from collection.files.tables import read_table
from collection.records import PostRecord
from modeling.learning.hatecheck import Outcome, summarise
from modeling.models import Run
from modeling.runs.predicting import BATCH, describe_prediction, predict, require_model
from tiebreak.database import batches
from tiebreak.errors import Refusal
from tiebreak.progress import Progress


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
