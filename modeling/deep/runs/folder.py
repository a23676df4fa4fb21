"""Where checkpoints and cached embeddings lie."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from django.conf import settings
from django.dispatch import receiver

from collection.models import Post
from collection.takedown import taken_down
from modeling.deep.cache import forget


def work_folder() -> Path:
    return Path(settings.MEDIA_ROOT) / "deep"


@receiver(taken_down)
def forget_embeddings(post_ids: Sequence[int], **_: Any) -> None:
    if work_folder().is_dir():
        forget(work_folder(), Post.objects.filter(pk__in=post_ids).values_list("text", flat=True))
