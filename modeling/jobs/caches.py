from django.conf import settings

from modeling.deep.cache import cache_files, empty
from modeling.deep.runs.folder import work_folder
from tiebreak.jobs.models import Job
from tiebreak.jobs.presence import local_chore


@local_chore
def empty_embeddings() -> None:
    """With S3, machines share no folder, so a takedown cannot reach this one's cache. It lasts only while runs do."""
    files = cache_files(work_folder()) if settings.BUCKET else []
    if files and not Job.objects.filter(queue__in=("training", "deep"), state__in=Job.UNFINISHED).exists():
        empty(files)
