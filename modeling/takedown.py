"""A model cannot unlearn a post, so its run says that it saw one that has been taken down."""

from typing import Any

from django.db.models import Q
from django.dispatch import receiver

from collection.models import Split
from collection.takedown import scrubbing
from modeling.deep.runs.folder import forget_embeddings
from tiebreak.database import batches
from tiebreak.projects.archiving import deleting
from tiebreak.projects.models import Project
lazy from collection.scanning import scan
lazy from modeling.runs.shelf import INPUTS, RunShelf
lazy from tiebreak.files import delete_folder


@receiver(scrubbing)
def mark_runs(project: Project, post_ids: list[int], **_: Any) -> None:
    labelled = project.posts.exclude(split="")
    if not any(labelled.filter(pk__in=some).exists() for some in batches(post_ids)):
        return
    gone = dict(project.removals.filter(~Q(post__split=""), post__isnull=False).values_list("post", "post__split"))
    for run in list(project.runs.filter(artifacts__name=INPUTS).only("folds")):
        seen = gone.keys() & RunShelf(run).inputs()["posts"]
        count = sum(bool(run.folds) or gone[post] != Split.TEST for post in seen)
        project.runs.filter(pk=run.pk).update(taken_down=count)


@receiver(deleting)
def remove_files(project: Project, **_: Any) -> None:
    for rows in scan(project.posts.exclude(split=""), size=1000):
        forget_embeddings([pk for (pk,) in rows])
    for run in list(project.runs.values_list("pk", flat=True)):
        delete_folder(f"runs/{run}")
