import sqlite3
from contextlib import closing

from django.conf import settings

from modeling.deep.runs.folder import work_folder
from tiebreak.jobs.models import Job
from tiebreak.jobs.presence import local_chore


@local_chore
def empty_embeddings() -> None:
    """With S3, machines share no folder, so a takedown cannot reach this one's cache. It lasts only while runs do."""
    files = list(work_folder().glob("embeddings/*.sqlite3")) if settings.BUCKET else []
    if files and not Job.objects.filter(queue__in=("training", "deep"), state__in=Job.UNFINISHED).exists():
        for file in files:
            with closing(sqlite3.connect(file, timeout=60)) as cache, cache:
                if cache.execute("SELECT 1 FROM sqlite_master").fetchone():
                    cache.execute("PRAGMA secure_delete = ON")
                    cache.execute("DELETE FROM embedding WHERE true")  # with no condition, it writes though empty
