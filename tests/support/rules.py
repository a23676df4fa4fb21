"""The queue's rules, checked from the stored rows without the queue's own code."""

from collections import Counter
from datetime import timedelta

from django.utils import timezone

from annotation.models import Assignment, Item, Round
from annotation.prelabels import set_prelabels
from tests.support.tallies import assert_tallies_are_true

IND, GRP, OTH, UNT = "OFF/TIN/IND", "OFF/TIN/GRP", "OFF/TIN/OTH", "OFF/UNT"


def let_leases_run_out(**which):
    Assignment.objects.filter(**which).update(expires_at=timezone.now() - timedelta(seconds=1))


def prelabel(items, label="NOT"):
    items = list(items)
    set_prelabels(items[0].round.project, [(item.post_id, label, None) for item in items], "test")


def outcome(item):
    item.refresh_from_db()
    return item.state, item.label, item.settled_by, item.is_gold


def expected_outcome(first, third, skips):
    """For two votes and a tie-break."""
    if len(first) == 2 and first[0] == first[1]:
        return "settled", first[0], "agreement"
    if len(first) < 2 or not third:
        return "unusable" if skips >= 3 else "open" if len(first) < 2 else "tie-break", "", ""
    votes = first + third
    shared = Counter("/".join(vote.split("/")[:n]) for vote in votes for n in range(1, vote.count("/") + 2))
    path = max((path for path, count in shared.items() if count >= 2), key=len, default="")
    return ("settled", path, "majority") if len(set(votes)) == 2 else ("disputed", path, "partial" if path else "")


def assert_rules_hold():
    items = list(Item.objects.filter(round__in=Round.objects.all()).prefetch_related("votes", "assignments"))
    for item in items:
        leases, votes = item.assignments.all(), [vote for vote in item.votes.all() if vote.standing]
        first, third = ([vote for vote in votes if vote.kind == kind] for kind in ("first", "tie-break"))
        held = [lease for lease in leases if lease.state == "open"]
        voters = sorted(vote.annotator_id for vote in votes)
        assert voters == sorted(lease.annotator_id for lease in leases if lease.state == "voted")
        assert len(first) <= 2
        assert len(third) <= 1

        skips = sum(lease.state == "skipped" for lease in leases)
        expected = expected_outcome([vote.label for vote in first], [vote.label for vote in third], skips)
        if item.ruling:
            expected = "settled", item.ruling, "adjudication"
        assert (item.state, item.label, item.settled_by) == expected

        wanted = {"open": 2 - len(first), "tie-break": 1}.get(item.state, 0)
        assert len(held) <= wanted
        assert bool(item.lane) == (len(held) < wanted)
        assert sum(bool(vote.suggestion) for vote in first) <= (item.split != "test")
        assert not any(vote.suggestion for vote in third)
        assert not any(lease.outcome_shown for lease in held)
    latest = {item.post_id: item.pk for item in sorted(items, key=lambda item: item.pk) if item.label}
    assert {item.pk for item in items if item.is_gold} == set(latest.values())
    assert_tallies_are_true()
