"""A post that is taken down leaves the queue. Its votes and its label stay."""

from typing import Any

from django.dispatch import receiver

from annotation.models import Item, Prelabel
from annotation.queue.ledger import editing
from collection.takedown import taken_down


@receiver(taken_down)
def _close_items(post_ids: list[int], **kwargs: Any) -> None:
    with editing(Item.objects.filter(post__in=post_ids, withdrawn=False)) as ledgers:
        for ledger in ledgers:
            ledger.item.withdrawn = True
    Prelabel.objects.filter(post__in=post_ids).delete()
