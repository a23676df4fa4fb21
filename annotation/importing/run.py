"""An import from start to end."""

import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from django.db import IntegrityError, transaction

from annotation.importing.checking import compare_with_pool, stage_rows
from annotation.importing.entries import Layout, labels_layout, posts_layout
from annotation.importing.labels import LabelReader
from annotation.importing.options import ImportOptions
from annotation.importing.report import Report
from annotation.importing.stage import Stage
from annotation.importing.tidying import tidy_up, undo
from annotation.importing.writing import Writer
from annotation.queue.enqueue import round_named
from annotation.queue.pacing import batch_work
from annotation.schemes.loading import current_version
from collection.files.columns import describe_columns
from collection.models import Origin
from collection.records import storable
from tiebreak.errors import Refusal
from tiebreak.jobs.lifecycle import keep_result
from tiebreak.jobs.models import Job
from tiebreak.jobs.sweeping import sweep
from tiebreak.progress import Progress
from tiebreak.projects.audit import record
from tiebreak.projects.models import Project


def import_file(
    job: Job, path: Path, label_files: Sequence[Path], options: ImportOptions, progress: Progress
) -> dict[str, Any]:
    """If this raises, `tidy_up` must follow; the job's undo sees to that."""
    tidy_up(job)  # after a kill
    if job.result:
        return dict(job.result)
    project = job.project
    options.language = project.language
    round, version = round_named(project, options.round), current_version(project)
    labels = LabelReader(version.scheme, options.mapping)
    layout = posts_layout(path, options, labels)
    if (options.mapping or options.annotator_column) and not (layout.labels.found or label_files):
        raise Refusal(f"Which column holds the labels? Give --label-column. {describe_columns(layout.table)}")
    with closing(Stage()) as stage:
        report = Report(stage, options.reject_doubtful)
        stage_rows(layout, report, progress)
        for file in label_files:
            stage_rows(labels_layout(file, options, labels), report, progress, only_labels=True)
        origin = _take_turn(job, layout, progress)
        if label_files or not layout.posts.text or project.posts.exists():
            compare_with_pool(project, report, progress)
        _require_something(report, layout)

        writer = Writer(origin, round, version, report)
        progress.step("Storing posts", len(stage))
        for entries in stage.batches(batch_work):
            writer.write(entries)
            progress.advance(len(entries))
        result = report.as_result() | {"file": layout.table.name}
        if report.rejected:
            result["rejected_file"] = report.save_rejections(f"imports/rejected-{job.pk}.csv")

    with transaction.atomic():
        if current_version(project) != version:
            raise Refusal("The scheme changed meanwhile. Run the import again.")
        Origin.objects.filter(pk=origin.pk).update(pending=False)
        keep_result(job, result)
        record(project, "import", f"Imported {origin.name}. {result['summary']}")
        if layout.context:
            Project.objects.filter(pk=project.pk).update(context_column=layout.context[:200])
    tidy_up(job)
    return result


def _take_turn(job: Job, layout: Layout, progress: Progress) -> Origin:
    """One import writes at a time, or one might rely on posts that the other then undoes."""
    fields = {
        "name": storable(layout.table.name)[:255],
        "platform": layout.platform,
        "strategy": layout.options.strategy,
    }
    while True:
        try:
            with transaction.atomic():
                return Origin.objects.create(project=job.project, job=job, pending=True, **fields)
        except IntegrityError:
            progress.step("Waiting for another import")
            time.sleep(0.5)
            sweep()
            # One that was killed may be queued behind this one, or have no server to run it. It will start afresh.
            for stranded in job.project.origins.filter(pending=True).exclude(job__state=Job.State.RUNNING):
                undo(stranded)


def _require_something(report: Report, layout: Layout) -> None:
    if report.rejected and report.rejected + report.merged == report.rows:
        file, line, reason = next(report.stage.rejections())
        advice = "" if layout.posts.text else " If the file holds posts, give --text-column."
        if layout.table.tool == "Potato":
            advice = " Potato's export holds no texts: import its data file first."
        raise Refusal(f"No row can be used. {report.place(file, line)}: {reason}{advice}")
