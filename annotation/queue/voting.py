"""Votes, skips and adjudications. Each is on disk when its function returns, and repeating one changes nothing."""

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.models import Adjudication, Annotator, Assignment, Item, SchemeVersion, Vote
from annotation.queue.access import stuck_items
from annotation.queue.checks import Feedback, feedback
from annotation.queue.conversion import convert
from annotation.queue.ledger import Ledger, change, editing, editing_one
from annotation.schemes.loading import current_version
from tiebreak.errors import TooLate
from tiebreak.prepared import save
from tiebreak.projects.audit import record


def cast_vote(
    assignment: Assignment, label: str, seconds: float | None = None, guideline: int | None = None
) -> Feedback | None:
    """`guideline` is the version that was on screen, if an older one. Only a practice answer gets feedback."""
    with editing_one(assignment.item_id) as ledger:
        item, lease = ledger.item, ledger.assignments[assignment.annotator_id]
        version, label = _under_current_scheme(ledger, label)
        earlier = ledger.votes.get(lease.annotator_id)
        if earlier and earlier.label == label:
            return feedback(item, label)
        if is_locked(ledger, lease):
            raise TooLate(_("This answer can no longer be changed."))

        revision = 1
        if earlier:
            change(earlier, standing=False)
            revision = earlier.revision + 1
            seat, kind, seconds = earlier.seat, earlier.kind, earlier.seconds
        else:
            seat = lease.seat if lease.state == Assignment.State.OPEN else _late_seat(ledger, lease)
            kind = Vote.Kind.EXTRA if seat is None else Vote.Kind.FIRST if seat < item.seats else Vote.Kind.TIE_BREAK
            change(lease, state=Assignment.State.VOTED, seat=seat, skip_reason="", answered_at=timezone.now())
        ledger.votes[lease.annotator_id] = vote = Vote(
            item=item,
            annotator_id=lease.annotator_id,
            revision=revision,
            seat=seat,
            kind=kind,
            label=label,
            scheme=version.number,
            guideline=min(guideline or item.round.guideline, item.round.guideline),
            suggestion=lease.suggestion,
            seconds=seconds,
        )
        save(vote)
        if item.round.is_practice:
            # The feedback may be the gold label of a post that they voted on in earnest.
            own = Assignment.objects.filter(item__post=item.post_id, annotator=lease.annotator_id)
            own.filter(state=Assignment.State.VOTED).update(outcome_shown=True)
        return feedback(item, label)


def _under_current_scheme(ledger: Ledger, label: str) -> tuple[SchemeVersion, str]:
    """An answer may come from a page that still has the last version, or meet votes that are not yet converted."""
    version = current_version(ledger.item.round.project_id)
    if not version.applied:
        convert(ledger, version)
    if label not in version.scheme.answers:
        label = version.mapping.get(label, label)
    version.scheme.require_leaf(label)
    return version, label


def is_locked(ledger: Ledger, lease: Assignment) -> bool:
    vote = ledger.votes.get(lease.annotator_id)
    if vote is None:
        return lease.outcome_shown or lease.state == Assignment.State.WITHDRAWN
    tie_was_broken = vote.kind == Vote.Kind.FIRST and any(
        third.created_at >= vote.created_at for third in ledger.votes_of(Vote.Kind.TIE_BREAK)
    )
    return lease.outcome_shown or tie_was_broken or ledger.item.ruled_by == "adjudication"


def _late_seat(ledger: Ledger, lease: Assignment) -> int | None:
    """After an expiry or a skip, a vote counts only if a seat like the one it had is still free."""
    lease.state = Assignment.State.EXPIRED
    seats = ledger.item.seats
    was_first = lease.seat is not None and lease.seat < seats
    free = [seat for seat in ledger.free_seats(ledger.outcome().state) if (seat < seats) == was_first]
    return ledger.seat_for(lease.annotator_id, free)


def skip(assignment: Assignment, reason: str = "") -> None:
    with editing_one(assignment.item_id) as ledger:
        lease = ledger.assignments[assignment.annotator_id]
        if lease.state in (Assignment.State.VOTED, Assignment.State.WITHDRAWN):
            raise TooLate(_("This post has your answer already. You can change the answer, but not skip the post."))
        if lease.state in (Assignment.State.OPEN, Assignment.State.EXPIRED):
            change(lease, state=Assignment.State.SKIPPED, skip_reason=reason, answered_at=timezone.now())


def flag(assignment: Assignment, note: str) -> None:
    """Leave a note for managers and adjudicators. An empty one takes the flag back."""
    Assignment.objects.filter(pk=assignment.pk).exclude(note=note).update(note=note, note_read=False)


def reveal(items: QuerySet[Item], reader: Annotator) -> list[Ledger]:
    """Call this before showing someone a batch of items' votes or outcomes. They can never vote on them afterwards."""
    with editing(items) as ledgers:
        for ledger in ledgers:
            recuse(ledger, reader.pk)
    return ledgers


def recuse(ledger: Ledger, annotator_id: int) -> None:
    new = Assignment(item=ledger.item, annotator_id=annotator_id)
    lease = ledger.assignments.setdefault(annotator_id, new)
    if lease.state in (Assignment.State.OPEN, Assignment.State.EXPIRED, Assignment.State.RECUSED):
        lease.state, lease.seat, lease.expires_at = Assignment.State.RECUSED, None, timezone.now()
    lease.outcome_shown = True
    lease.save()


def adjudicate(item: Item, adjudicator: Annotator, label: str, reason: str = "") -> None:
    """Rule on an item that is disputed, or stuck because nobody is eligible."""
    with editing_one(item.pk) as ledger:
        item, label = ledger.item, _under_current_scheme(ledger, label)[1]
        if item.state == Item.State.SETTLED:
            if (item.ruling, item.ruled_by) == (label, "adjudication"):
                return
            raise TooLate(_("This post has meanwhile been settled as %(label)s.") % {"label": item.label})
        stuck = item.state != Item.State.DISPUTED and stuck_items(item.round).contains(item)
        if not item.round.yields_gold or not (item.state == Item.State.DISPUTED or stuck):
            raise TooLate(_("This post is not waiting for an adjudicator."))
        Adjudication.objects.create(item=item, annotator=adjudicator, label=label, reason=reason)
        record(item.round.project, "adjudicate", f"Ruled {label} on the post {item.post.key}.")
        item.ruling, item.ruled_by, item.in_review = label, "adjudication", False
