"""Removing a project in many short statements. Django's own cascade would hold every row, and the write lock."""

import time
from datetime import timedelta
from typing import Any

from django.db import connection, models
from django.db.models.deletion import get_candidate_relations_to_delete
from django.utils import timezone
from django.utils.module_loading import import_string

from tiebreak.database import among
from tiebreak.jobs.kinds import chore, job_kind
from tiebreak.jobs.lifecycle import cancel_job, start_job
from tiebreak.jobs.models import Job
from tiebreak.jobs.sweeping import sweep
from tiebreak.progress import Progress
from tiebreak.projects.archiving import DELETION, deleting
from tiebreak.projects.models import Project
from tiebreak.sqlite.erasing import empty_log

TRY_AGAIN_AFTER = timedelta(minutes=5)


@job_kind(DELETION, "Delete the project")
def delete(job: Job, progress: Progress) -> dict[str, Any]:
    project = job.project
    progress.step("Stopping its jobs")
    while others := list(project.jobs.filter(state__in=Job.UNFINISHED).exclude(kind=DELETION)):
        for other in others:
            cancel_job(other)
        time.sleep(0.2)
        sweep()
        progress.check()
    progress.step("Deleting files")
    deleting.send(Project, project=project)
    progress.step("Deleting rows")
    _purge_children(Project, [project.pk], progress)
    _delete(project.jobs.exclude(kind=DELETION), progress)
    Project.objects.filter(pk=project.pk).delete()
    empty_log()
    return {}


@chore
def resume_deletions() -> None:
    """As after an interrupted command: half a project is of no use to anyone."""
    for project in Project.objects.filter(deleting=True):
        tries = project.jobs.filter(kind=DELETION)
        recent = models.Q(finished_at=None) | models.Q(finished_at__gt=timezone.now() - TRY_AGAIN_AFTER)
        if not tries.filter(recent).exists():
            start_job(DELETION, project, {})


def _purge_children(model: type[models.Model], pks: list[Any], progress: Progress) -> None:
    relation: Any
    for relation in get_candidate_relations_to_delete(model._meta):
        if (model, relation.related_model) == (Project, Job):
            continue  # this job must outlast the rest
        rows = relation.related_model._base_manager.filter(**{f"{relation.field.name}__in": among(pks)})
        if relation.on_delete is models.SET_NULL:
            while some := _next_batch(rows):
                rows.model._base_manager.filter(pk__in=among(some)).update(**{relation.field.name: None})
        else:
            _delete(rows, progress)


def _delete(rows: models.QuerySet[Any], progress: Progress) -> None:
    """Files go before their rows, and children before their parents, so that it can stop anywhere and run again."""
    meta, quote = rows.model._meta, connection.ops.quote_name
    while pks := _next_batch(rows):
        _purge_children(rows.model, pks, progress)
        for field in meta.concrete_fields:
            if isinstance(field, models.FileField):
                for name in filter(None, list(rows.filter(pk__in=among(pks)).values_list(field.name, flat=True))):
                    field.storage.delete(name)
        with connection.cursor() as cursor:
            marks = ", ".join(["%s"] * len(pks))
            cursor.execute(f"DELETE FROM {quote(meta.db_table)} WHERE {quote(meta.pk.column)} IN ({marks})", pks)
        progress.advance(len(pks))


def _batch_work() -> int:
    """A statement rewrites a page of each index for each row until it has them all, so large ones cost less a row."""
    return int(import_string("annotation.queue.pacing.batch_work")())


def _next_batch(rows: models.QuerySet[Any]) -> list[Any]:
    large = any(isinstance(field, models.BinaryField) for field in rows.model._meta.concrete_fields)
    return list(rows.order_by().values_list("pk", flat=True)[: 10 if large else _batch_work()])
