"""Who is running, what waits, and what is wrong, for the status page and the command."""

import shutil
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.db.models import Count, Min
from django.utils import timezone
lazy import redis

from tiebreak.jobs.kinds import QUEUES
from tiebreak.jobs.models import Job
from tiebreak.jobs.presence import known_processes

RECENT = timedelta(days=7)
FAILURES_SHOWN = 20
LOW_DISK = 1 << 30


def describe_status() -> dict[str, Any]:
    processes = known_processes()
    roles = [process.role for process, lives in processes if lives]
    queues = [_queue(name, roles) for name in QUEUES]
    failed = Job.objects.filter(state=Job.State.FAILED, finished_at__gt=timezone.now() - RECENT)
    newest = failed.select_related("project").defer("log", "result", "arguments").order_by("-finished_at")
    free = shutil.disk_usage(settings.HOME).free
    problems = [*_absences(queues, roles), _broker_problem(), _storage_problem()]
    problems.append("The data folder's disk has less than 1 GB free." if free < LOW_DISK else "")
    return {
        "problems": [problem for problem in problems if problem],
        "database": connection.display_name,
        "broker": "Redis" if settings.REDIS_URL else "SQLite",
        "storage": "S3" if settings.BUCKET else "Data folder",
        "free_bytes": free,
        "queues": queues,
        "processes": [
            {"name": str(process), "role": process.role, "alive": lives}
            | {"started_at": process.started_at, "heard_at": process.heard_at}
            for process, lives in processes
        ],
        "failed": failed.count(),
        "failures": [
            {"id": job.pk, "project": job.project.slug, "title": job.title, "at": job.finished_at, "error": job.error}
            for job in newest[:FAILURES_SHOWN]
        ],
    }


def _queue(name: str, roles: list[str]) -> dict[str, Any]:
    jobs = Job.objects.filter(queue=name, foreground=False)
    waiting = jobs.filter(state=Job.State.QUEUED).aggregate(waiting=Count("pk"), oldest=Min("created_at"))
    running = jobs.filter(state=Job.State.RUNNING).count()
    return {"name": name, "workers": roles.count(name), "on_demand": "server" in roles, "running": running} | waiting


def _absences(queues: list[dict[str, Any]], roles: list[str]) -> list[str]:
    if "server" in roles:
        return []
    problems = []
    unserved = [queue["name"] for queue in queues if not queue["workers"]]
    if len(unserved) == len(queues):
        problems.append("No worker is running, so imports, samples and training will wait. Labelling goes on.")
    else:
        problems += [f"No worker is running for the queue “{name}”, so its jobs will wait." for name in unserved]
    if "scheduler" not in roles:
        problems.append("No scheduler is running, so interrupted jobs and live sources will not start again.")
    return problems


def _broker_problem() -> str:
    if settings.REDIS_URL:
        try:
            with redis.Redis.from_url(settings.REDIS_URL, socket_timeout=2, socket_connect_timeout=2) as client:
                client.ping()
        except redis.RedisError as error:
            return f"Redis cannot be reached ({type(error).__name__}), so new jobs will wait."
    return ""


def _storage_problem() -> str:
    if settings.BUCKET:
        try:
            default_storage.listdir("uploads")
        except OSError as error:
            return f"{error.strerror}."
    return ""
