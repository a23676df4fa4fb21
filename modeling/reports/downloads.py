"""A run's tables and predictions on their way to a browser or a script."""

import codecs
from collections.abc import Iterable
from itertools import chain

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from modeling.models import Run
from modeling.reports.items import item_rows
from modeling.reports.tables import csv_lines
from tiebreak.database import batches
from tiebreak.projects.audit import record


def download_lines(name: str, lines: Iterable[str]) -> StreamingHttpResponse:
    is_csv = name.endswith(".csv")
    chunks = chain([codecs.BOM_UTF8] * is_csv, ("".join(batch).encode() for batch in batches(lines)))
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(
        chunks, content_type=f"text/{'csv' if is_csv else 'x-tex'}; charset=utf-8", headers=headers
    )


def download_predictions(run: Run) -> StreamingHttpResponse:
    """They come with each post's gold label, so this is an export."""
    record(run.project, "export", f"Exported the predictions of run {run.pk}.")
    return download_lines(f"{run.project.slug}-run-{run.pk}-predictions.csv", csv_lines(item_rows(run)))
