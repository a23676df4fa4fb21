"""Votes, skips and adjudications. Each is on disk when its function returns, and repeating one changes nothing."""

from django.utils import timezone

from annotation.models import Adjudication, Annotator, Assignment, Item, Vote
from annotation.queue.ledger import Ledger, change, editing
from annotation.schemes.loading import current_version
from tiebreak.errors import TooLate


def cast_vote(assignment: Assignment, label: str, seconds: float | None = None) -> None:
    with editing(Item.objects.filter(pk=assignment.item_id)) as [ledger]:
        item, lease = ledger.item, ledger.assignments[assignment.annotator_id]
        version = current_version(item.round.project_id)
        version.scheme.require_leaf(label)
        earlier = ledger.votes.get(lease.annotator_id)
        if earlier and earlier.label == label:
            return
        if is_locked(ledger, lease):
            raise TooLate("This answer can no longer be changed.")

        revision = 1
        if earlier:
            change(earlier, standing=False)
            revision = earlier.revision + 1
            seat, kind, seconds = earlier.seat, earlier.kind, earlier.seconds
        else:
            seat = lease.seat if lease.state == Assignment.State.OPEN else _late_seat(ledger, lease)
            kind = Vote.Kind.EXTRA if seat is None else Vote.Kind.FIRST if seat < item.seats else Vote.Kind.TIE_BREAK
            change(lease, state=Assignment.State.VOTED, seat=seat, skip_reason="", answered_at=timezone.now())
        ledger.votes[lease.annotator_id] = Vote.objects.create(
            item=item,
            annotator_id=lease.annotator_id,
            revision=revision,
            seat=seat,
            kind=kind,
            label=label,
            scheme=version.number,
            guideline=item.round.guideline,
            suggestion=lease.suggestion,
            seconds=seconds,
        )


def is_locked(ledger: Ledger, lease: Assignment) -> bool:
    vote = ledger.votes.get(lease.annotator_id)
    if vote is None:
        return lease.state == Assignment.State.WITHDRAWN
    tie_was_broken = vote.kind == Vote.Kind.FIRST and bool(ledger.votes_of(Vote.Kind.TIE_BREAK))
    return lease.outcome_shown or tie_was_broken or ledger.item.ruled_by == "adjudication"


def _late_seat(ledger: Ledger, lease: Assignment) -> int | None:
    """After an expiry or a skip, a vote counts only if a seat like the one it had is still free."""
    lease.state = Assignment.State.EXPIRED
    seats = ledger.item.seats
    was_first = lease.seat is not None and lease.seat < seats
    free = [seat for seat in ledger.free_seats(ledger.outcome().state) if (seat < seats) == was_first]
    return None if lease.outcome_shown else ledger.seat_for(lease.annotator_id, free)


def skip(assignment: Assignment, reason: str = "") -> None:
    with editing(Item.objects.filter(pk=assignment.item_id)) as [ledger]:
        lease = ledger.assignments[assignment.annotator_id]
        if lease.state in (Assignment.State.VOTED, Assignment.State.WITHDRAWN):
            raise TooLate("This post has your answer already. You can change the answer, but not skip the post.")
        if lease.state != Assignment.State.SKIPPED:
            change(lease, state=Assignment.State.SKIPPED, skip_reason=reason, answered_at=timezone.now())


def adjudicate(item: Item, adjudicator: Annotator, label: str, reason: str = "") -> None:
    with editing(Item.objects.filter(pk=item.pk)) as [ledger]:
        item = ledger.item
        current_version(item.round.project_id).scheme.require_leaf(label)
        if item.state == Item.State.SETTLED:
            if (item.ruling, item.ruled_by) == (label, "adjudication"):
                return
            raise TooLate(f"This post has meanwhile been settled as {item.label}.")
        Adjudication.objects.create(item=item, annotator=adjudicator, label=label, reason=reason)
        item.ruling, item.ruled_by, item.in_review = label, "adjudication", False
