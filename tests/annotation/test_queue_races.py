"""Each thread has its own connection, and they start at the same moment."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from django.db import connection

from annotation.models import Adjudication, Assignment, Item, Round, Vote
from annotation.queue.claiming import claim
from annotation.queue.enqueue import enqueue
from annotation.queue.people import annotator_for
from annotation.queue.voting import adjudicate, cast_vote
from annotation.schemes.loading import scheme_of
from annotation.schemes.versions import change_scheme, convert_labels
from annotation.study.rounds import update_round
from annotation.study.withdrawal import withdraw, withdrawal_of
from tests.support.rules import GRP, IND, OTH, assert_rules_hold, let_leases_run_out
from tests.support.schemes import without_other
from tests.support.team import Team
from tiebreak.errors import TooLate
from tiebreak.progress import Progress


@pytest.fixture
def team(transactional_db):
    return Team()


def at_once(*actions):
    """Their results, with TooLate for those that were refused."""
    start = threading.Barrier(len(actions))

    def run(action):
        try:
            connection.ensure_connection()
            start.wait(30)
            return action()
        except TooLate:
            return TooLate
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(run, actions))


def label_all(team, user, labels):
    choose = random.Random(user.username).choice
    while held := claim(team.project, user, 3):
        for assignment in held:
            cast_vote(assignment, choose(labels))


def test_eight_people_reach_for_two_seats(team):
    people = [team.join(f"rival{n}") for n in range(8)]
    team.queue()
    assert sorted(map(len, at_once(*(partial(claim, team.project, user, 1) for user in people)))) == [0] * 6 + [1] * 2


def test_tabs_of_one_newcomer_share_one_batch_within_the_quota(team):
    team.queue(20)
    update_round(team.round, quota=3)
    batches = at_once(*[partial(claim, team.project, team.annotators[0], 4)] * 4)
    assert {tuple(lease.pk for lease in batch) for batch in batches} == {
        tuple(sorted(Assignment.objects.values_list("pk", flat=True)))
    }
    assert Assignment.objects.count() == 3


def test_two_votes_sent_twice_each_settle_an_item_once(team):
    team.queue()
    leases = [claim(team.project, user, 1)[0] for user in team.annotators[:2]]
    at_once(*(partial(cast_vote, lease, IND) for lease in leases * 2))
    assert (Vote.objects.count(), Item.objects.get().label) == (2, IND)
    assert_rules_hold()


def test_a_late_vote_and_a_newcomer_never_share_a_seat(team):
    _, b, c = team.annotators
    for _ in range(5):
        item = team.label("NOT")
        [late] = claim(team.project, b, 1)
        let_leases_run_out()
        _, taken = at_once(partial(cast_vote, late, "NOT"), partial(claim, team.project, c, 1))
        for lease in taken:
            cast_vote(lease, "NOT")
        assert item.votes.get(annotator__user=b).kind == ("extra" if taken else "first")
        assert item.votes.filter(kind="first").count() == 2
    assert_rules_hold()


def test_a_change_and_a_tie_break_take_turns(team):
    for _ in range(5):
        item = team.label("NOT", IND)
        [third] = claim(team.project, team.annotators[2], 1)
        second = item.assignments.get(annotator__user=team.annotators[1])
        changed, _ = at_once(partial(cast_vote, second, "NOT"), partial(cast_vote, third, IND))
        item.refresh_from_db()
        assert (item.label, item.settled_by) == ((IND, "majority") if changed is TooLate else ("NOT", "agreement"))
    assert_rules_hold()


def test_of_two_adjudicators_one_decides(team):
    item = team.label(IND, GRP, OTH)
    one, other = (annotator_for(team.project, user) for user in (team.adjudicator, team.manager))
    assert at_once(partial(adjudicate, item, one, IND), partial(adjudicate, item, other, GRP)).count(TooLate) == 1
    assert Adjudication.objects.get().label == Item.objects.get().label


def test_one_post_settles_in_two_rounds_at_once(team):
    again, (a, b, c) = Round.objects.create(project=team.project, name="again"), team.annotators
    enqueue(again, [(item.post_id, "random") for item in team.queue(8)], random.Random(0))
    label_all(team, a, ["NOT"])
    update_round(team.round, people=[a, b])
    update_round(again, people=[a, c])
    mine, theirs = (sorted(claim(team.project, user, 8), key=lambda lease: lease.item.post_id) for user in (b, c))
    for leases in zip(mine, theirs, strict=True):
        at_once(*(partial(cast_vote, lease, "NOT") for lease in leases))
    assert Item.objects.filter(is_gold=True, round=again).count() == 8
    assert_rules_hold()


def test_bulk_changes_are_right_while_people_vote(team):
    people = [*team.annotators, team.adjudicator]
    team.queue(20)
    label_all(team, team.manager, [OTH])
    team.queue(20)
    new = without_other(scheme_of(team.project))

    def merge():
        change_scheme(team.project, new, {OTH: GRP})
        convert_labels(team.project, Progress())

    leaving = withdrawal_of(annotator_for(team.project, team.manager))
    voting = [partial(label_all, team, user, [GRP, OTH]) for user in people]
    at_once(merge, partial(withdraw, team.project, leaving, Progress()), *voting)
    for user in people:
        label_all(team, user, [GRP])
    assert set(Vote.objects.filter(standing=True).values_list("label", flat=True)) == {GRP}
    assert not Vote.objects.filter(standing=True, annotator=leaving.annotator).exists()
    assert Item.objects.filter(label=GRP, settled_by="agreement").count() == 40
    assert_rules_hold()
