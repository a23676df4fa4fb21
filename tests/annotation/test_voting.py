import random

import pytest
from django.utils import timezone

from annotation.models import Item, Round, Vote
from annotation.queue.claiming import claim
from annotation.queue.enqueue import enqueue
from annotation.queue.people import annotator_for
from annotation.queue.voting import adjudicate, cast_vote, skip
from tests.support.rules import GRP, IND, OTH, UNT, let_leases_run_out, outcome
from tiebreak.errors import Refusal, TooLate
from tiebreak.projects.members import set_role


@pytest.mark.parametrize(
    ("votes", "expected"),
    [
        (["NOT"], ("open", "", "", False)),
        (["NOT", "NOT"], ("settled", "NOT", "agreement", True)),
        ([IND, GRP], ("tie-break", "", "", False)),
        ([IND, "NOT", IND], ("settled", IND, "majority", True)),
        ([IND, GRP, "NOT"], ("disputed", "OFF/TIN", "partial", True)),
        ([IND, UNT, "NOT"], ("disputed", "OFF", "partial", True)),
    ],
)
def test_votes_resolve(team, votes, expected):
    assert outcome(team.label(*votes)) == expected


def test_an_adjudicator_decides_once(team):
    item, judge = team.label(IND, GRP, OTH), annotator_for(team.project, team.adjudicator)
    adjudicate(item, judge, GRP, "aimed at a party's voters")
    adjudicate(item, judge, GRP, "aimed at a party's voters")
    assert outcome(item) == ("settled", GRP, "adjudication", True)
    assert item.adjudications.count() == 1
    with pytest.raises(TooLate, match=f"settled as {GRP}"):
        adjudicate(item, judge, IND)


@pytest.mark.parametrize("label", ["OFF", "OFF/TIN", "NOT/TIN/IND", "IND", "not", "NOT/", ""])
def test_only_a_whole_path_is_a_vote(team, label):
    team.queue()
    with pytest.raises(Refusal, match="label"):
        team.vote(team.annotators[0], label)
    assert not Vote.objects.exists()


def test_a_change_is_a_new_revision_and_a_repeat_is_nothing(team):
    item = team.label("NOT", IND)
    second = item.assignments.get(annotator__user=team.annotators[1])
    cast_vote(second, "NOT")
    cast_vote(second, "NOT")
    history = item.votes.filter(annotator=second.annotator).order_by("revision")
    assert list(history.values_list("revision", "label", "standing")) == [(1, IND, False), (2, "NOT", True)]
    assert outcome(item) == ("settled", "NOT", "agreement", True)
    cast_vote(second, UNT)
    assert outcome(item) == ("tie-break", "", "", False)


def test_a_tie_break_locks_the_first_votes(team):
    first, _, third = team.label("NOT", IND, IND).assignments.order_by("pk")
    cast_vote(first, "NOT")
    with pytest.raises(TooLate):
        cast_vote(first, IND)
    cast_vote(third, "NOT")
    assert outcome(third.item) == ("settled", "NOT", "majority", True)


def test_a_tie_break_that_is_no_longer_needed_becomes_an_extra_vote(team):
    item = team.label("NOT", IND)
    [third] = claim(team.project, team.annotators[2], 1)
    cast_vote(item.assignments.order_by("pk")[1], "NOT")
    cast_vote(third, UNT)
    assert item.votes.get(label=UNT).kind == "extra"
    assert outcome(item) == ("settled", "NOT", "agreement", True)


def test_an_abandoned_item_returns_and_a_late_vote_is_kept_as_extra(team):
    [item], (a, b, c) = team.queue(), team.annotators
    [late] = claim(team.project, a, 1)
    team.vote(b, "NOT")
    assert claim(team.project, c, 1) == []
    let_leases_run_out()
    team.vote(c, "NOT")
    cast_vote(late, IND)
    assert item.votes.get(label=IND).kind == "extra"
    assert outcome(item) == ("settled", "NOT", "agreement", True)


def test_a_late_vote_counts_while_its_seat_is_free(team):
    [item], (a, b, _) = team.queue(), team.annotators
    [late] = claim(team.project, a, 1)
    let_leases_run_out()
    team.vote(b, "NOT")
    cast_vote(late, "NOT")
    assert outcome(item) == ("settled", "NOT", "agreement", True)


def test_an_expired_lease_is_revived_for_the_same_person(team):
    team.queue()
    [before] = claim(team.project, team.annotators[0], 1)
    let_leases_run_out()
    [after] = claim(team.project, team.annotators[0], 1)
    assert after.pk == before.pk
    assert after.expires_at > timezone.now()


def test_three_skips_close_a_post(team):
    [item] = team.queue()
    for user in team.annotators:
        assert outcome(item)[0] == "open"
        skip(claim(team.project, user, 1)[0], "not my language")
        assert claim(team.project, user, 1) == []
    assert outcome(item) == ("unusable", "", "", False)
    assert not Vote.objects.exists()


def test_a_post_that_everyone_skips_is_closed(team):
    for user in (team.adjudicator, team.annotators.pop()):
        set_role(team.project, user, None)
    [item] = team.queue()
    for user in team.annotators:
        skip(claim(team.project, user, 1)[0])
    assert outcome(item)[0] == "unusable"


def test_removing_a_member_frees_their_seats(team):
    team.queue()
    a, b, c = team.annotators
    claim(team.project, a, 1), claim(team.project, b, 1)
    set_role(team.project, a, None)
    assert len(claim(team.project, c, 1)) == 1


def test_a_round_of_single_votes(team):
    Round.objects.update(votes_per_item=1)
    team.round.refresh_from_db()
    assert outcome(team.label(UNT)) == ("settled", UNT, "single", True)


def test_everyone_labels_a_pilot_and_no_gold_results(team):
    pilot = Round.objects.create(project=team.project, name="pilot", votes_per_item=None, yields_gold=False)
    [item] = team.queue(round=pilot)
    for user in team.annotators:
        team.vote(user, "NOT")
    assert outcome(item)[0] == "open"
    skip(claim(team.project, team.adjudicator, 1)[0])
    assert outcome(item) == ("settled", "NOT", "agreement", False)


def test_a_later_round_takes_over_the_gold_label_and_can_hand_it_back(team):
    earlier = team.label("NOT", "NOT")
    enqueue(Round.objects.create(project=team.project, name="again"), [(earlier.post_id, "random")], random.Random(0))
    team.vote(team.annotators[0], UNT)
    assert Item.objects.get(is_gold=True).label == "NOT"
    second = team.vote(team.annotators[1], UNT)
    assert Item.objects.get(is_gold=True).label == UNT
    cast_vote(second, IND)
    assert Item.objects.get(is_gold=True).label == "NOT"
