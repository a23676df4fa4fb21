"""Celery. A message holds only a job's id, so losing or repeating one does no harm."""

import os

from celery import Celery
from django.conf import settings

lazy from tiebreak.jobs.running import run_job

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tiebreak.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

REDIS_OPTIONS = {
    "socket_timeout": 5,
    "socket_connect_timeout": 2,
    "max_retries": 0,  # whoever rings must not wait for a Redis that is down: the sweep rings again
    "ack_emulation": False,  # a worker that fails to acknowledge one message would never fetch another
}

app = Celery("tiebreak")
app.conf.update(
    broker_url=settings.REDIS_URL or f"sqla+sqlite:///{settings.BROKER_FILE}",
    broker_transport_options=REDIS_OPTIONS if settings.REDIS_URL else {},
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_publish_retry=False,
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
)


@app.task(name="tiebreak.job")  # type: ignore[untyped-decorator]
def job_task(job_id: int) -> None:
    run_job(job_id)
