from collections import Counter
from itertools import groupby

from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.models import Item, Round, Vote
from annotation.queue import lanes
from annotation.queue.claiming import LONGEST_STREAK, claim
from annotation.queue.people import annotator_for
from annotation.queue.voting import cast_vote
from tests.support.effort import effort
from tests.support.rules import IND, let_leases_run_out, prelabel
from tests.support.tallies import add_votes


def test_tie_breaks_go_first_then_items_with_a_vote_then_fresh_ones(team):
    a, b, c = team.annotators
    [fresh] = team.queue()
    started, tied = add_votes(team, [{a: "NOT"}, {a: "NOT", b: IND}])
    assert [lease.item for lease in claim(team.project, c, 4)] == [tied, started, fresh]


def test_the_sampling_arms_interleave(team):
    team.queue(30, "random"), team.queue(30, "lexicon")
    arms = [lease.item.arm for lease in claim(team.project, team.annotators[0], 60)]
    assert len(list(groupby(arms))) > 15


def test_a_newcomer_joins_each_partner_in_turn(team):
    add_votes(team, [{user: "NOT"} for user in team.annotators for _ in range(6)])
    items = [team.vote(team.adjudicator, "NOT").item_id for _ in range(9)]
    partners = Vote.objects.filter(item__in=items).exclude(annotator__user=team.adjudicator)
    assert sorted(Counter(partners.values_list("annotator", flat=True)).values()) == [3, 3, 3]


def test_every_pair_meets_when_four_work_in_step(team):
    team.queue(80)
    for _ in range(10):
        for user in (*team.annotators, team.adjudicator):
            for lease in claim(team.project, user, 4):
                cast_vote(lease, "NOT")
    pairs = Counter(Item.objects.filter(state="settled").values_list("first_votes", flat=True))
    assert len(pairs) == 6
    assert max(pairs.values()) <= pairs.total() / 3


def test_rotation_makes_nobody_wait(team):
    a, b, c = team.annotators
    team.queue(1)
    team.vote(c, "NOT")
    add_votes(team, [{a: "NOT"}] * 3 * LONGEST_STREAK)
    for _ in range(3 * LONGEST_STREAK + 1):
        team.vote(b, "NOT")
    assert not Item.objects.filter(state="open").exists()


def test_one_seat_sees_the_prelabel_but_not_on_test_items_or_tie_breaks(team):
    items = team.queue(40)
    prelabel(items)
    for user, label in zip(team.annotators, ["NOT", IND, IND], strict=True):
        for lease in claim(team.project, user, 40):
            cast_vote(lease, label)
    shown = list(Vote.objects.exclude(suggestion="").values_list("item", "annotator__user"))
    assert sorted(item for item, _ in shown) == [item.pk for item in items if item.split != "test"]
    assert len(shown) < len(items)
    by_person = Counter(user for _, user in shown)
    assert by_person.keys() == {user.pk for user in team.annotators[:2]}
    assert min(by_person.values()) >= 8


def test_who_has_seen_the_prelabel_never_gets_the_blind_seat(team):
    a, b, _ = team.annotators
    prelabel(team.queue())
    Item.objects.update(suggestion_seat=0)
    [seen] = claim(team.project, a, 1)
    let_leases_run_out()
    for user in (b, team.adjudicator):
        claim(team.project, user, 1)
    let_leases_run_out(seat=1)
    assert seen.suggestion == "NOT"
    assert claim(team.project, a, 1) == []
    cast_vote(seen, "NOT")
    assert Vote.objects.get().kind == "extra"


def test_handing_out_work_does_not_grow_for_someone_far_ahead(team):
    runner = team.annotators[0]
    own_lane = lanes.lane_of(lanes.HAS_VOTE, [annotator_for(team.project, runner).pk])
    efforts = []
    for ahead in (500, 5000):
        for _ in range(ahead // 500):
            team.queue(500)
        Item.objects.filter(lane=lanes.FRESH_LANE).update(lane=own_lane)
        team.queue(ahead // 10)
        efforts.append(effort(lambda: team.vote(runner, "NOT")))
    assert 0 < efforts[1] < 1.5 * efforts[0]


def test_switched_off_extras_cost_no_query(team):
    team.queue(9)

    def queries():
        with CaptureQueriesContext(connection) as captured:
            team.vote(team.annotators[0], "NOT")
        return len(captured)

    queries()
    plain = queries()
    for kind in ("practice", "control"):
        Round.every.create(project=team.project, name=kind, kind=kind, paused=True)
    assert queries() == plain
