"""An export on its way to a browser or a script. It is never stored, so a takedown has nothing to chase."""

import codecs
from collections.abc import Iterator
from itertools import chain
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from annotation.gold.filters import Filters
from annotation.gold.formats import FORMATS, encode
from annotation.gold.tables import Table, export_table
from annotation.models import Export, Snapshot
from tiebreak.projects.audit import record
from tiebreak.projects.models import Project

EXPORTS_KEPT = 20


def log_export(project: Project, what: str, format: str, snapshot: Snapshot | None, filters: Filters) -> None:
    source = f" from snapshot {snapshot.pk}" if snapshot else ""
    narrowed = f", filtered by {', '.join(filters.given())}" if filters.given() else ""
    record(project, "export", f"Exported {what} as {FORMATS[format].title}{source}{narrowed}.")


def attachment(chunks: Iterator[bytes], name: str, format: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.{FORMATS[format].extension}")}
    return StreamingHttpResponse(chunks, content_type=FORMATS[format].media_type, headers=headers)


def table_chunks(table: Table, format: str, verbatim: bool = False) -> Iterator[bytes]:
    """Without a byte order mark, Excel garbles all but English. Scripts, which ask for `verbatim`, get none."""
    chunks = encode(table, format, verbatim)
    return chain([codecs.BOM_UTF8], chunks) if format in ("csv", "tsv") and not verbatim else chunks


def export_response(
    project: Project,
    what: str,
    format: str,
    snapshot: Snapshot | None = None,
    filters: Filters | None = None,
    verbatim: bool = False,
) -> StreamingHttpResponse:
    """What it left out is known only at its end, and is then added to `project.exports`."""
    table = export_table(project, what, snapshot, filters)
    chunks = table_chunks(table, format, verbatim)
    log_export(project, what, format, snapshot, filters or Filters())
    name = f"{project.slug}-{what}" + (f"-snapshot-{snapshot.pk}" if snapshot else "")

    def reported() -> Iterator[bytes]:
        yield from chunks
        project.exports.create(name=f"{name}.{FORMATS[format].extension}", report=table.report())
        project.exports.filter(pk__in=project.exports.order_by("-pk")[EXPORTS_KEPT:]).delete()

    return attachment(reported(), name, format)


def describe_export(export: Export) -> dict[str, Any]:
    return {"id": export.pk, "name": export.name, "created_at": export.created_at, **export.report}
