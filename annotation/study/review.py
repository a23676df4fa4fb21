"""What a manager does about single posts."""

from django.db.models import QuerySet

from annotation.models import Assignment, Item
from annotation.queue.ledger import editing
from annotation.queue.pacing import edit_batches
from tiebreak.errors import Refusal
from tiebreak.projects.models import Project


def unread_flags(project: Project) -> QuerySet[Assignment]:
    flags = Assignment.objects.filter(annotator__in=project.annotators.all(), note__gt="", note_read=False)
    return flags.filter(item__post__taken_down_at=None)


def unusable_items(project: Project) -> QuerySet[Item]:
    return Item.objects.filter(round__in=project.rounds.all(), state=Item.State.UNUSABLE, post__taken_down_at=None)


def deciding_item(project: Project, key: str) -> Item:
    """The item that holds a post's gold label, or else its latest in a round that yields gold."""
    items = Item.objects.filter(post__project=project, post__key=key, round__in=project.rounds.filter(yields_gold=True))
    if item := items.order_by("is_gold", "pk").last():
        return item
    raise Refusal(f"No post with the id “{key}” is in a round that yields gold.")


def send_for_review(item: Item) -> None:
    """Put an item before an adjudicator. A label that it has stands until they decide."""
    with editing(Item.objects.filter(pk=item.pk)) as [ledger]:
        item = ledger.item
        if not item.round.yields_gold:
            raise Refusal("Only a post in a round that yields gold can go to an adjudicator.")
        if item.post.taken_down_at:
            raise Refusal("This post was taken down.")
        item.in_review, item.withdrawn = True, False


def send_all_for_review(item_ids: list[int]) -> int:
    """As `send_for_review`, for those that still hold a settled gold label. Returns how many did."""
    sent = 0
    for batch in edit_batches(item_ids):
        with editing(Item.objects.filter(pk__in=batch, is_gold=True, state=Item.State.SETTLED)) as ledgers:
            up = set(Item.objects.filter(pk__in=batch, post__taken_down_at=None).values_list("pk", flat=True))
            for item in (ledger.item for ledger in ledgers if ledger.item.pk in up):
                item.in_review, item.withdrawn = True, False
                sent += 1
    return sent


def close_as_unusable(item: Item) -> None:
    with editing(Item.objects.filter(pk=item.pk)) as [ledger]:
        if ledger.item.label:
            raise Refusal(f"This post has the label {ledger.item.label}. Send it to an adjudicator, or take it down.")
        ledger.item.withdrawn = True
