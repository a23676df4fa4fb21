"""The adjudicators' queue."""

from datetime import timedelta
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotation.models import Annotator, Assignment, Item, Vote
from annotation.queue.access import stuck_items
from annotation.queue.ledger import Ledger
from annotation.queue.voting import reveal
from tiebreak.projects.models import Project

READING_TIME = timedelta(minutes=3)  # for this long, a second adjudicator is given another item if there is one


def waiting(project: Project, stuck: bool = False) -> QuerySet[Item]:
    """The disputed items, or else the unfinished ones that nobody is eligible for."""
    rounds = list(project.rounds.filter(yields_gold=True))
    if not stuck:
        return Item.objects.filter(round__in=rounds, state=Item.State.DISPUTED)
    items = Item.objects.none()
    for round in rounds:
        items |= stuck_items(round)
    return items


def open_next(items: QuerySet[Item], adjudicator: Annotator, after: int = 0) -> Ledger | None:
    """Open the next of the waiting items, going round at the end. The adjudicator can no longer vote on it."""
    readers = Assignment.objects.filter(item=OuterRef("pk"), state=Assignment.State.RECUSED)
    unread = items.filter(
        ~Exists(readers.filter(expires_at__gt=timezone.now() - READING_TIME).exclude(annotator=adjudicator))
    )
    for choice in (unread.filter(pk__gt=after), items.filter(pk__gt=after), unread, items):
        while pk := choice.order_by("pk").values_list("pk", flat=True).first():
            for ledger in reveal(items.filter(pk=pk), adjudicator):
                return ledger
    return None


def opinions(ledger: Ledger) -> list[dict[str, Any]]:
    """Each person's vote or skip with their note: first votes, then the tie-break, extra votes and the rest."""
    found = []
    for person in ledger.votes | ledger.assignments:
        vote, lease = ledger.votes.get(person), ledger.assignments.get(person) or Assignment()
        skipped = lease.state == Assignment.State.SKIPPED
        if vote or skipped or (lease.note and lease.state != Assignment.State.WITHDRAWN):
            kind = vote.kind if vote else "skip" if skipped else "note"
            label = vote.label if vote else None
            found.append(
                {"annotator": person, "kind": kind, "label": label, "note": lease.note, "reason": lease.skip_reason}
            )
    order = [*Vote.Kind.values, "skip", "note"]
    return sorted(found, key=lambda opinion: order.index(str(opinion["kind"])))
