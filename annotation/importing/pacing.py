from django.utils import timezone

from annotation.models import Assignment

SHARED_WORK, LONE_WORK = 1000, 20_000


def batch_work() -> int:
    """How many plain posts to store at once. Large batches are quicker, but a vote has to wait for one."""
    labelling = Assignment.objects.filter(state=Assignment.State.OPEN, expires_at__gt=timezone.now()).exists()
    return SHARED_WORK if labelling else LONE_WORK
