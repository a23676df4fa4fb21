"""How much bulk work goes into one transaction. Large batches are quicker, but a vote has to wait for one."""

from collections.abc import Iterable, Iterator
from itertools import islice

from django.utils import timezone

from annotation.models import Assignment
from annotation.queue.ledger import EDIT_BATCH

SHARED_WORK, LONE_WORK = 1000, 20_000
LONE_EDITS = 10 * EDIT_BATCH


def _anyone_is_labelling() -> bool:
    return Assignment.objects.filter(state=Assignment.State.OPEN, expires_at__gt=timezone.now()).exists()


def batch_work() -> int:
    """How many plain posts to store at once."""
    return SHARED_WORK if _anyone_is_labelling() else LONE_WORK


def edit_batches(items: Iterable[int]) -> Iterator[list[int]]:
    """Items whose ledgers may be opened at once."""
    remaining = iter(list(items))
    while batch := list(islice(remaining, EDIT_BATCH if _anyone_is_labelling() else LONE_EDITS)):
        yield batch
