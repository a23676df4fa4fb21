"""Whatever happens to the items, the running counts equal a fresh count."""

import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.db import connection, transaction

from annotation.models import Assignment, Item, Round, Tally
from annotation.quality.counts import gold_counts, state_counts, total_by
from annotation.queue.claiming import claim, release
from annotation.queue.enqueue import enqueue
from annotation.queue.people import annotator_for
from annotation.queue.voting import adjudicate, cast_vote, skip
from annotation.tallies import Facts, Kind, recount
from collection.takedown import take_down
from tests.support.tallies import assert_tallies_are_true
from tiebreak.errors import Refusal

LABELS = ["NOT", "NOT", "OFF/UNT", "OFF/TIN/IND", "OFF/TIN/GRP"]


@pytest.mark.parametrize("seed", range(3))
def test_tallies_follow_any_run_of_events(team, seed):
    chance = random.Random(seed)
    people = [*team.annotators, team.adjudicator]
    pilot = Round.objects.create(project=team.project, name="pilot", votes_per_item=None, yields_gold=False)
    again = Round.objects.create(project=team.project, name="again")
    team.queue(3, round=pilot)
    items = team.queue(8) + team.queue(4, arm="lexicon")
    enqueue(again, [(item.post_id, "random") for item in items[:4]], chance)
    handed = []
    for step in range(120):
        handed += (held := claim(team.project, chance.choice(people), 1))
        lease, event = held[0] if held and chance.random() < 0.8 else chance.choice(handed), chance.random()
        with suppress(Refusal):
            if event < 0.8:
                cast_vote(lease, chance.choice(LABELS))
            elif event < 0.86:
                skip(lease)
            elif event < 0.92:
                release(Assignment.objects.filter(pk=lease.pk))
            elif event < 0.99:
                for item in Item.objects.filter(state="disputed")[:1]:
                    adjudicate(item, annotator_for(team.project, team.manager), chance.choice(LABELS))
            else:
                take_down([lease.item.post_id])
        if step % 10 == 9:
            assert_tallies_are_true()
    assert state_counts(team.round) == Counter(team.round.items.values_list("state", flat=True))
    gold = Counter(Item.objects.filter(is_gold=True).values_list("label", flat=True))
    assert total_by("label", gold_counts(team.project)) == gold != {}
    assert not Tally.objects.filter(items=0).exclude(kind=Kind.STATE).exists()


def test_transactions_that_count_in_opposite_orders_do_not_deadlock(transactional_db, team):
    train, test = (Facts(team.round.pk, "random", split) for split in ("train", "test"))
    overlap = threading.Barrier(2 if connection.vendor == "postgresql" else 1)  # SQLite has one writer at a time

    def count(first, second):
        try:
            for _ in range(5):
                with transaction.atomic():
                    recount({first: 3})
                    overlap.wait(10)
                    recount({second: -1})
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(count, (train, test), (test, train)))
    assert state_counts(team.round) == {"open": 20}
