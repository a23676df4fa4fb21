"""Seeded walks through everything that people can do to the queue, with the rules checked after each step."""

import os
import random
from contextlib import suppress

import pytest

from annotation.models import Assignment, Item, Round, Vote
from annotation.queue.claiming import claim
from annotation.queue.enqueue import enqueue
from annotation.queue.people import annotator_for
from annotation.queue.voting import adjudicate, cast_vote, skip
from annotation.study.disputes import open_next, waiting
from annotation.study.withdrawal import withdraw, withdrawal_of
from tests.support.rules import GRP, IND, UNT, assert_rules_hold, let_leases_run_out, prelabel
from tiebreak.errors import TooLate
from tiebreak.progress import Progress

LABELS = ["NOT", IND, GRP, UNT]
ODDS = {"claim": 12, "vote": 16, "late": 4, "change": 5, "skip": 3, "expire": 3, "read": 2, "withdraw": 0.4}


def history():
    return set(Vote.objects.values_list("pk", "item", "annotator", "label", "kind"))


class Walk:
    def __init__(self, team, seed):
        self.project, self.random = team.project, random.Random(seed)
        self.people = [*team.annotators, team.adjudicator, team.join("fifth"), team.join("sixth")]
        items = team.queue(5)
        prelabel(items)
        enqueue(Round.objects.create(project=team.project, name="again"), [(items[0].post_id, "random")], self.random)

    def lease(self, *states):
        found = list(Assignment.objects.filter(state__in=states).order_by("pk"))
        return self.random.choice(found) if found else None

    def claim(self):
        user, count = self.random.choice(self.people), self.random.randint(1, 3)
        held = claim(self.project, user, count)
        if len(held) < count:  # nobody waits while there is a free seat on an item that is new to them
            assert not Item.objects.exclude(lane="").exclude(assignments__annotator__user=user).exists()

    def vote(self, states=("open",)):
        if lease := self.lease(*states):
            label = self.random.choice(LABELS)
            cast_vote(lease, label)
            once = history()
            cast_vote(lease, label)
            assert history() == once
            assert Vote.objects.get(item=lease.item_id, annotator=lease.annotator_id, standing=True).label == label

    def late(self):
        self.vote(("expired", "skipped", "recused", "withdrawn"))

    def change(self):
        self.vote(("voted",))

    def skip(self):
        if lease := self.lease("open", "expired"):
            skip(lease)

    def expire(self):
        let_leases_run_out(annotator__user=self.random.choice(self.people))

    def read(self):
        judge = annotator_for(self.project, self.people[3])
        ledger = open_next(waiting(self.project, stuck=self.random.random() < 0.3), judge)
        if ledger and self.random.random() < 0.5:
            adjudicate(ledger.item, judge, self.random.choice(LABELS))

    def withdraw(self):
        withdraw(self.project, withdrawal_of(annotator_for(self.project, self.random.choice(self.people))), Progress())


@pytest.mark.parametrize("seed", range(int(os.environ.get("QUEUE_WALKS", "6"))))
def test_the_rules_hold_in_any_order(team, seed):
    walk = Walk(team, seed)
    for step in walk.random.choices(list(ODDS), list(ODDS.values()), k=60):
        before, locked = history(), list(Assignment.objects.filter(outcome_shown=True).values_list("item", "annotator"))
        with suppress(TooLate):
            getattr(walk, step)()
        after = history()
        assert before <= after
        assert not {(item, person) for _, item, person, *_ in after - before} & set(locked)
        assert_rules_hold()
    assert history()
