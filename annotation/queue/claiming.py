"""Handing out items, and taking back the abandoned ones."""

import random
from datetime import datetime, timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.models import Annotator, Assignment, Item, Round
from annotation.prelabels import suggestions_for
from annotation.queue import lanes
from annotation.queue.access import quota_left, takes_part
from annotation.queue.checks import unseen_checks, verdict
from annotation.queue.ledger import EDIT_BATCH, Ledger, change, editing, ledgers_of, locked
from annotation.queue.people import annotator_for
from tiebreak.database import batches
from tiebreak.prepared import prepared, save
from tiebreak.projects.models import Project

LEASE = timedelta(minutes=30)
RENEW_AFTER = timedelta(minutes=1)
# Items in a row with one partner, before others who are at work get their turn. From then on, each fresh item earns
# one more with that partner: any less, and two fast people would pile up half-finished items.
LONGEST_STREAK = 8

_open = Assignment.objects.filter(state=Assignment.State.OPEN)
_overdue = prepared(lambda now: _open.filter(expires_at__lt=now).values_list("pk")[:1])
_leases_of = prepared(lambda annotator: _open.filter(annotator=annotator).select_related("item__post"))
_running_rounds = prepared(lambda project: Round.every.filter(project=project, paused=False))
_locked_annotator = prepared(lambda pk: Annotator.objects.select_for_update(no_key=True).filter(pk=pk))


def claim(project: Project, user: User, count: int) -> list[Assignment]:
    """The user's open assignments, topped up to `count` if there is work."""
    if _overdue(now := timezone.now()):
        release(Assignment.objects.filter(expires_at__lt=now))
    annotator = annotator_for(project, user)
    running = _running_rounds(project)
    checks = {round.kind: round for round in running if round.is_check}
    if (practice := checks.get(Round.Kind.PRACTICE)) and annotator.practice != Annotator.Practice.PASSED:
        held = _practise(annotator, practice, count)
        if annotator.practice != Annotator.Practice.PASSED:
            return held
    rounds = [round for round in running if not round.is_check and takes_part(user, round)]
    return _work(annotator, rounds, checks.get(Round.Kind.CONTROL), count) if rounds else []


def _work(annotator: Annotator, rounds: list[Round], controls: Round | None, count: int) -> list[Assignment]:
    while True:
        # One lane to a transaction: it never waits for an item while it holds one from another lane.
        with transaction.atomic():
            annotator = _lock(annotator)
            held = _held(annotator, [*rounds, controls] if controls else rounds)
            if len(held) >= count:
                return held
            room = {round: min(count - len(held), quota_left(annotator, round, count)) for round in rounds}
            choice = _choose_lane(annotator, [round for round in rounds if room[round] > 0])
            if not choice:
                return held  # and no control item, or the end of the work would give it away
            if not controls:
                held += _take(annotator, *choice, room[choice[0]])
            else:  # one lot for each place, so that no place in a batch is likelier
                due = random.random() * 100 < controls.percent
                held += (due and _take_checks(annotator, controls, 1)) or _take(annotator, *choice, 1)
            if len(held) >= count:
                return held


def _practise(annotator: Annotator, practice: Round, count: int) -> list[Assignment]:
    """Hand out the practice posts and, once none is left, pass or fail the annotator."""
    with transaction.atomic():
        if _lock(annotator).practice:
            annotator.refresh_from_db()
            return []
        held = _held(annotator, [practice])
        held += _take_checks(annotator, practice, max(count - len(held), 0))
        if not held and not unseen_checks(annotator, practice).exists():
            change(annotator, practice=verdict(annotator, practice))
        return held


def _take_checks(annotator: Annotator, round: Round, count: int) -> list[Assignment]:
    order = "pk" if round.is_practice else "?"
    chosen = list(unseen_checks(annotator, round).order_by(order).values_list("pk", flat=True)[:count])
    with ledgers_of(list(locked(Item.objects.filter(pk__in=chosen).select_related("post")))) as ledgers:
        return [_lease(ledger, annotator) for ledger in ledgers if not ledger.item.withdrawn]


def _lock(annotator: Annotator) -> Annotator:
    """Two tabs of one person take turns. On SQLite, the transaction has seen to that."""
    if transaction.get_connection().features.has_select_for_update:
        return _locked_annotator(annotator)[0]
    return annotator


def _held(annotator: Annotator, rounds: list[Round]) -> list[Assignment]:
    active = {round.pk: round for round in rounds}
    held = sorted(
        (lease for lease in _leases_of(annotator) if lease.item.round_id in active),
        key=lambda lease: lease.pk,
    )
    for lease in held:
        lease.item.round = active[lease.item.round_id]
    renewed = timezone.now() + LEASE
    if aging := [lease.pk for lease in held if lease.expires_at < renewed - RENEW_AFTER]:
        _open.filter(pk__in=aging).update(expires_at=renewed)
    return held


def _choose_lane(annotator: Annotator, rounds: list[Round]) -> tuple[Round, str] | None:
    """The most urgent stage and, within it, the next partner in turn. A pilot goes before other rounds."""
    choices = [
        (round, lane)
        for round in rounds
        for lane in lanes.open_lanes(round.pk, annotator.pk)
        if not round.finish_only or lane[0] in lanes.STARTED
    ]
    stuck_together = annotator.lane_streak >= LONGEST_STREAK and _others_are_at_work(annotator)

    def urgency(choice: tuple[Round, str]) -> tuple[Any, ...]:
        round, lane = choice
        partners = lane[1:]
        same_again = stuck_together and partners == annotator.last_lane and lane[0] != lanes.TIE_BREAK
        return round.yields_gold, same_again, lane[0], round.pk, partners <= annotator.last_lane, partners

    return min(choices, key=urgency, default=None)


def _others_are_at_work(annotator: Annotator) -> bool:
    pair = [annotator.pk, *lanes.barred_from(annotator.last_lane)]
    return bool(_a_vote_by_others(annotator.project_id, pair, timezone.now() - LEASE))


@prepared
def _a_vote_by_others(project: int, pair: list[int], since: datetime) -> QuerySet[Assignment]:
    others = Annotator.objects.filter(project=project).exclude(pk__in=pair)
    return Assignment.objects.filter(annotator__in=others, state="voted", answered_at__gt=since).only("pk")[:1]


@prepared
def _front_of(round: Round, lane: str, *, count: int, wait: bool) -> QuerySet[Item]:
    waiting = Item.objects.filter(round=round, lane=lane).select_related("post__prelabel")
    return locked(waiting, skip_locked=not wait)[:count]


def _take(annotator: Annotator, round: Round, lane: str, count: int) -> list[Assignment]:
    items = _front_of(round, lane, count=count, wait=False) or _front_of(round, lane, count=count, wait=True)
    prelabelled = [item.post_id for item in items if hasattr(item.post, "prelabel")]
    suggestions = {post: suggestion for post, *suggestion in suggestions_for(prelabelled)}
    with ledgers_of(items) as ledgers:
        leases = [_lease(ledger, annotator, *suggestions.get(ledger.item.post_id, ())) for ledger in ledgers]
    if lane[0] != lanes.TIE_BREAK and lanes.barred_from(lane):
        streak = annotator.lane_streak if lane[1:] == annotator.last_lane else 0
        change(annotator, last_lane=lane[1:], lane_streak=min(streak + len(leases), LONGEST_STREAK))
    elif lane[0] != lanes.TIE_BREAK and annotator.lane_streak:
        change(annotator, lane_streak=max(annotator.lane_streak - len(leases), 0))
    return leases


def _lease(ledger: Ledger, annotator: Annotator, suggestion: str = "", confidence: float | None = None) -> Assignment:
    item = ledger.item
    lease = ledger.assignments.setdefault(annotator.pk, Assignment(annotator=annotator, state=Assignment.State.EXPIRED))
    lease.item = item
    if not item.round.is_check:
        lease.seat = ledger.seat_for(annotator.pk, ledger.free_seats(item.state))
        assert lease.seat is not None  # or the lane would have barred them
        if lease.seat == item.suggestion_seat and lease.seat < item.seats and not lease.suggestion:
            lease.suggestion, lease.confidence = suggestion, confidence
    lease.state, lease.expires_at = Assignment.State.OPEN, timezone.now() + LEASE
    save(lease)
    return lease


def release(assignments: QuerySet[Assignment]) -> None:
    """End the open ones of these leases, and put their seats back in the queue."""
    leases = assignments.filter(state=Assignment.State.OPEN)
    for batch in batches(list(leases.values_list("item", flat=True)), EDIT_BATCH):
        with editing(Item.objects.filter(pk__in=batch)) as ledgers:
            still_due = set(leases.filter(item__in=batch).values_list("pk", flat=True))
            for ledger in ledgers:
                for lease in ledger.assignments.values():
                    if lease.pk in still_due:
                        change(lease, state=Assignment.State.EXPIRED)
