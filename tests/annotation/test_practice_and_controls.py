import random

import pytest
from django.core.management import CommandError

from annotation.gold.records import live_records
from annotation.gold.snapshots import freeze_snapshot
from annotation.models import Item, Vote
from annotation.queue.access import why_no_work
from annotation.queue.checks import scores
from annotation.queue.claiming import claim
from annotation.queue.enqueue import enqueue
from annotation.queue.people import annotator_for
from annotation.queue.voting import cast_vote, skip
from tests.support.rules import IND, assert_rules_hold, let_leases_run_out, prelabel
from tests.support.team import Team, command
from tiebreak.errors import TooLate


def set_up(team, count, *options):
    posts = team.add_posts(count)
    command("controls", "study", "--add", *(post.key for post in posts), "--label", IND, "--on", *options)
    return posts


@pytest.fixture(autouse=True)
def seeded_lots(monkeypatch):
    monkeypatch.setattr("annotation.queue.claiming.random", random.Random(1))


def test_practice_feedback_locks_ones_real_vote_on_that_post(team):
    item, user = team.label(IND, IND), team.annotators[0]
    command("controls", "study", "--practice", "--draw", 1, "--on")
    team.vote(user, IND)
    with pytest.raises(TooLate):
        cast_vote(item.assignments.get(annotator__user=user), "NOT")


def test_practice_gives_feedback_and_opens_the_way(team):
    [real], user = team.queue(), team.annotators[0]
    set_up(team, 4, "--practice", "--percent", 75, "--explanation", "It names someone.")
    first, *others = claim(team.project, user, 9)
    told = {"correct": False, "label": IND, "explanation": "It names someone."}
    assert cast_vote(first, "NOT") == cast_vote(first, "NOT") == told
    with pytest.raises(TooLate):
        cast_vote(first, IND)
    assert claim(team.project, user, 0) == claim(team.project, user, 9) == others
    assert [cast_vote(lease, IND)["correct"] for lease in others] == [True] * 3
    [lease] = claim(team.project, user, 9)
    assert (lease.item, cast_vote(lease, "NOT")) == (real, None)


@pytest.mark.parametrize("answer", [lambda lease: cast_vote(lease, "NOT"), skip], ids=["wrong", "skipped"])
def test_who_fails_waits_for_the_manager(team, answer):
    [real], user, client = team.queue(), team.annotators[0], team.client(team.manager)
    set_up(team, 2, "--practice")
    address = f"/p/study/controls/people/{annotator_for(team.project, user).pk}/"
    for decision in ({}, {"admit": 1}):
        for lease in claim(team.project, user, 9):
            assert lease.item.round.is_practice
            answer(lease)
        assert (claim(team.project, user, 9), why_no_work(team.project, user)) == ([], "practice-failed")
        assert b"Failed" in client.get("/p/study/controls/practice/").content
        client.post(address, decision)
    assert [lease.item for lease in claim(team.project, user, 9)] == [real]


def test_controls_come_at_their_rate_and_look_like_any_post(team):
    team.queue(80)
    controls = set_up(team, 60, "--percent", 25)
    prelabel(Item.objects.filter(post__in=controls))
    client = team.client(team.annotators[0])
    handed = client.post("/api/v1/projects/study/assignments/", {"count": 100}, "application/json").json()[
        "assignments"
    ]
    is_control = [each["post"]["id"] in {post.key for post in controls} for each in handed]
    assert 15 <= sum(is_control) <= 35
    assert any(is_control[:50]) and any(is_control[50:])  # noqa: PT018

    def all_that_shows(each):
        reply = client.put(f"/api/v1/assignments/{each['id']}/vote/", {"label": "NOT"}, "application/json").json()
        return each | {"id": 0, "post": sorted(each["post"]), "shown": 0}, reply | {"id": 0}

    assert all_that_shows(handed[is_control.index(True)]) == all_that_shows(handed[is_control.index(False)])


def test_no_control_comes_alone_or_twice_or_to_who_knows_the_post(team):
    known = team.label("NOT", "NOT")
    command("controls", "study", "--draw", 5, "--on", "--percent", 50)
    a, _, c = team.annotators
    assert claim(team.project, c, 9) == []
    team.queue(20)
    assert known.post not in [lease.item.post for lease in claim(team.project, a, 30)]
    for _ in range(2):
        assert [lease.item.post for lease in claim(team.project, c, 30)].count(known.post) == 1
        let_leases_run_out()


def test_checks_count_towards_nothing_but_their_score(team):
    team.label("NOT", "NOT")
    before = list(live_records(team.project)), freeze_snapshot(team.project), command("agreement", "study")
    [practice], controls = set_up(team, 1, "--practice"), set_up(team, 30, "--percent", 50)
    team.queue(10)
    for user, label in zip(team.annotators, [IND, "NOT"], strict=False):
        team.vote(user, IND)
        for lease in claim(team.project, user, 10):
            if lease.item.round.is_check:
                cast_vote(lease, label)
    assert (list(live_records(team.project)), freeze_snapshot(team.project)) == before[:2]
    assert command("agreement", "study")["levels"] == before[2]["levels"]
    good, bad = (scores(team.project, "control")[annotator_for(team.project, user).pk] for user in team.annotators[:2])
    assert good.right == good.answered > 0 == bad.right < bad.answered
    assert Vote.objects.count() == 4 + good.answered + bad.answered
    assert enqueue(team.round, [(practice.pk, "random"), (controls[0].pk, "random")], random.Random(0)) == 0
    assert_rules_hold()


def test_a_post_that_would_give_itself_away_is_refused(team):
    [queued], [practice], [bare] = team.queue(), set_up(team, 1, "--practice"), team.add_posts(1)
    for key, cause in {
        queued.post.key: "being labelled",
        practice.key: "serves as practice",
        bare.key: "no gold",
        "x": "no post",
    }.items():
        with pytest.raises(CommandError, match=cause):
            command("controls", "study", "--add", key)
    with pytest.raises(CommandError, match="Add some control posts"):
        command("controls", "study", "--on")


def test_the_page_adds_switches_and_removes(team):
    team.queue()
    [post], client, page = team.add_posts(1), team.client(team.manager), "/p/study/controls/practice/"
    client.post(page, {"do": "add", "keys": f" {post.key}\r\n", "label": "NOT"})
    client.post(page, {"do": "switch", "on": "on", "percent": 90})
    [held] = claim(team.project, team.annotators[0], 2)
    assert held.item.post == post
    client.post(page, {"do": "remove", "key": post.key})
    assert claim(team.project, team.annotators[0], 2)[0].item.round == team.round
    assert team.client(team.adjudicator).get(page).status_code == 403


def test_who_was_told_an_answer_never_votes_when_the_post_reopens(transactional_db):
    team = Team()
    item, learner = team.label("NOT", "NOT"), team.annotators[2]
    command("controls", "study", "--practice", "--add", item.post.key, "--on")
    team.vote(learner, "NOT")
    command("controls", "study", "--practice", "--off")
    command("withdraw", "study", "annotator0", "--yes")
    assert claim(team.project, learner, 1) == []
    assert claim(team.project, team.adjudicator, 1)[0].item == item
