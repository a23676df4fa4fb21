from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.utils import timezone

from annotation.models import Item, Round, Vote
from annotation.queue.access import why_no_work
from annotation.queue.claiming import claim
from annotation.queue.people import annotator_for
from annotation.queue.voting import adjudicate, cast_vote, flag, skip
from annotation.study.disputes import waiting
from annotation.study.rounds import PILOT, create_round, update_round
from tests.support.rules import GRP, IND, OTH, assert_rules_hold, outcome
from tests.support.tallies import assert_tallies_are_true
from tests.support.team import Team, command
from tiebreak.errors import Refusal, TooLate
from tiebreak.projects.members import set_role


def test_a_paused_round_hands_out_nothing_but_takes_votes(team):
    team.queue(2)
    user = team.annotators[0]
    [held] = claim(team.project, user, 1)
    team.client(team.manager).post("/p/study/rounds/main/steer/", {"paused": "1"})
    assert (claim(team.project, user, 2), why_no_work(team.project, user)) == ([], "paused")
    cast_vote(held, "NOT")
    command("round", "set", "study", "main", "--no-paused")
    assert len(claim(team.project, user, 2)) == 1


def test_finish_only_hands_out_started_items(team):
    started = team.label("NOT")
    team.queue(3)
    command("round", "set", "study", "main", "--finish-only")
    assert [lease.item for lease in claim(team.project, team.annotators[1], 4)] == [started]


def test_quotas_count_votes_and_leases_but_not_skips(team):
    team.queue(9)
    a, b, _ = team.annotators
    command("round", "set", "study", "main", "--quota", 2)
    team.client(team.manager).post("/p/study/rounds/main/steer/", {b.pk: "3", a.pk: ""})
    skip(claim(team.project, a, 1)[0])
    for lease in claim(team.project, a, 4):
        cast_vote(lease, "NOT")
    assert (Vote.objects.count(), claim(team.project, a, 4), why_no_work(team.project, a)) == (2, [], "quota")
    assert len(claim(team.project, b, 4)) == 3
    assert command("round", "list", "study")["rounds"][0]["own_quotas"] == {b.username: 3}


def test_an_item_is_stuck_when_the_others_have_met_their_quota(team):
    item = team.label("NOT")
    assert not waiting(team.project, stuck=True).exists()
    update_round(team.round, quota=0)
    assert list(waiting(team.project, stuck=True)) == [item]


def test_leaving_a_round_frees_ones_seats(team):
    team.queue()
    a, b, c = team.annotators
    claim(team.project, a, 1), claim(team.project, b, 1)
    update_round(team.round, people=[b, c])
    assert len(claim(team.project, c, 1)) == 1
    assert why_no_work(team.project, a) == "not-in-a-round"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("create study main", "already"),
        ("create study a/b", "cannot be a round's name"),
        ("create study x --people researcher", "not a member of study who may label"),
        ("create study x --pilot --people manager", "at least two people"),
        ("create study x --pilot --quota 5", "cannot have quotas"),
        ("set study main --guideline 7", "no version 7"),
        ("set study main --votes 100", "from 1 to 99"),
        ("set study main --no-tie-break", "can no longer change"),
        ("send study main --label IND", "not a label"),
    ],
)
def test_a_mistake_changes_nothing(team, words, cause):
    team.queue()
    before = list(Round.every.values())
    with pytest.raises(CommandError, match=cause):
        command("round", *words.split(), *["--dry-run"] * words.startswith("send"))
    assert list(Round.every.values()) == before


def test_a_pilot_is_labelled_by_all_and_discussed(team):
    client = team.client(team.manager)
    client.post("/p/study/rounds/", {"name": "pilot", "purpose": "pilot"})
    pilot, people = Round.objects.get(name="pilot"), [*team.annotators, team.adjudicator]
    team.queue(3)
    for text, labels in {"all agree": ["NOT"] * 4, "two camps": [IND, IND, IND, GRP], "unfinished": [IND, GRP]}.items():
        team.queue([text], round=pilot)
        leases = [team.vote(user, label) for user, label in zip(people, labels, strict=False)]
        flag(leases[1], f"note on {text}")
    assert claim(team.project, team.join("latecomer"), 1)[0].item.round == team.round
    page = client.get("/p/study/rounds/pilot/discuss/")
    [topic] = page.context["topics"]
    camps = [(title.removeprefix("Offensive › Targeted › "), len(camp)) for title, camp in topic["camps"]]
    assert camps == [("An individual", 3), ("A group", 1)]
    assert b"note on two camps" in page.content
    with pytest.raises(TooLate):
        cast_vote(topic["item"].assignments.get(annotator__user=team.adjudicator), IND)
    update_round(pilot, paused=True)
    assert len(client.get("/p/study/rounds/pilot/discuss/").context["topics"]) == 2
    assert not Item.objects.filter(is_gold=True).exists()
    assert not waiting(team.project).exists()
    assert team.client(team.annotators[0]).get("/p/study/rounds/pilot/discuss/").status_code == 403


@pytest.mark.parametrize("leaves", ["the project", "the round"])
def test_a_pilot_finishes_without_someone_who_leaves(team, leaves):
    a, b, leaver = team.annotators
    pilot = create_round(team.project, "pilot", team.annotators, **PILOT)
    team.queue(3, round=pilot)
    cast_vote(claim(team.project, leaver, 2)[0], "NOT")
    for lease in claim(team.project, a, 9):
        cast_vote(lease, "NOT")
    held = claim(team.project, b, 9)
    if leaves == "the project":
        set_role(team.project, leaver, None)
        set_role(team.project, leaver, "annotator")
    else:
        team.client(team.manager).post("/p/study/rounds/pilot/", {"save": 1, "guideline": 1, "people": [a.pk, b.pk]})
    team.queue(round=pilot)
    assert claim(team.project, leaver, 9) == []
    assert {item.state for item in pilot.items.all()} == {"open"}
    for lease in {*held, *claim(team.project, b, 9), *claim(team.project, a, 9)}:
        cast_vote(lease, "NOT")
    found = sorted((item.state, len(item.first_votes.split())) for item in pilot.items.all())
    assert found == [("settled", 2)] * 3 + [("settled", 3)]
    assert_tallies_are_true()
    with pytest.raises(Refusal, match="leave it but not join"):
        update_round(pilot, team.annotators)


def test_a_pilots_post_that_nobody_is_left_for_is_closed(team):
    a, b, _ = team.annotators
    [item] = team.queue(round=create_round(team.project, "pilot", [a, b], **PILOT))
    skip(claim(team.project, a, 1)[0])
    set_role(team.project, b, "researcher")
    assert outcome(item)[0] == "unusable"
    assert update_round(item.round, paused=True).paused


def test_a_skip_cannot_become_a_vote_after_the_discussion(team):
    team.queue(round=create_round(team.project, "pilot", team.annotators, **PILOT))
    team.vote(team.annotators[0], IND), team.vote(team.annotators[1], GRP)
    [skipped] = claim(team.project, team.annotators[2], 1)
    skip(skipped)
    team.client(team.manager).get("/p/study/rounds/pilot/discuss/")
    with pytest.raises(TooLate):
        cast_vote(skipped, IND)


def test_sending_all_of_one_label_under_the_first_guidelines(work):
    team = Team()
    old, outvoted, _ = team.label(OTH, OTH, arm="lexicon"), team.label(OTH, IND, IND), team.label("NOT", "NOT")
    team.project.guidelines.create(number=2, text="Clearer.")
    update_round(team.round, guideline=2)
    team.label(OTH, OTH)
    again, client = create_round(team.project, "again"), team.client(team.manager)
    wanted = {"label": OTH, "guideline": 1}
    assert client.get("/p/study/rounds/again/", wanted | {"count": 1}).context["matches"].figures == 1
    client.post("/p/study/rounds/again/", wanted | {"send": 1})
    work()
    assert (again.guideline, again.items.values_list("post", "arm").get()) == (2, (old.post_id, "lexicon"))
    assert outcome(old)[3]
    for user in team.annotators[:2]:
        team.vote(user, GRP)
    assert Item.objects.get(post=old.post, is_gold=True).label == GRP
    send = ("round", "send", "study", "again", "--from", "main", "--label", OTH, "--guideline", 1, "--any-vote")
    assert [command(*send)["queued"] for _ in range(2)] == [1, 0]
    assert again.items.filter(post=outvoted.post).exists()


def test_flagged_and_unusable_posts_reach_the_manager(team):
    client, [skipped] = team.client(team.manager), team.queue()
    for user in team.annotators:
        skip(claim(team.project, user, 1)[0], "spam")
    flagged = team.label("NOT")
    flag(flagged.assignments.get(), "<i>an address</i>")
    assert b"&lt;i&gt;an address" in client.get("/p/study/review/").content
    assert [item for item, _ in client.get("/p/study/review/?unusable=1").context["rows"]] == [skipped]
    client.post(f"/p/study/review/{flagged.pk}/", {"close": 1})
    client.post(f"/p/study/review/{skipped.pk}/", {"review": 1})
    assert client.get("/p/study/review/").context["rows"] == []
    assert (outcome(flagged)[0], list(waiting(team.project))) == ("unusable", [skipped])


def test_a_settled_post_keeps_its_label_while_under_review(team):
    item, client = team.label(IND, IND), team.client(team.manager)
    assert b"No post with the id" in client.post("/p/study/review/", {"post": "nope"}).content
    client.post("/p/study/review/", {"post": item.post.key})
    assert outcome(item) == ("disputed", IND, "agreement", True)
    adjudicate(item, annotator_for(team.project, team.adjudicator), GRP)
    assert outcome(item) == ("settled", GRP, "adjudication", True)


def test_withdrawing_votes_by_date_with_a_preview(work):
    team = Team()
    early, client = team.label("NOT", "NOT"), team.client(team.manager)
    Vote.objects.update(created_at=timezone.now() - timedelta(days=3))
    agreed, ruled = team.label("NOT", "NOT"), team.label(IND, GRP, OTH)
    adjudicate(ruled, annotator_for(team.project, team.adjudicator), GRP)
    asked = {"annotator": annotator_for(team.project, team.annotators[0]).pk, "since": timezone.localdate()}
    shown = client.get("/p/study/review/withdraw/", asked).context
    before = shown["preview"].pop("before")
    assert shown["preview"] == {"votes": 2, "by_round": [["main", 2]], "gold_at_stake": 1, "rulings_kept": 1}
    after_the_preview = team.label("NOT", "NOT")
    client.post("/p/study/review/withdraw/", asked | {"shown_at": before})
    work()
    assert [outcome(item)[1] for item in (early, agreed, ruled, after_the_preview)] == ["NOT", "", GRP, "NOT"]
    assert Vote.objects.filter(standing=False).count() == 2
    assert claim(team.project, team.annotators[0], 1) == []
    assert team.vote(team.annotators[2], "NOT").item == agreed
    assert_rules_hold()


def test_withdrawing_a_pilots_votes_leaves_other_rounds_alone(transactional_db):
    team = Team()
    gold = team.label("NOT", "NOT")
    [piloted] = team.queue(round=create_round(team.project, "pilot", team.annotators, **PILOT))
    for user, label in zip(team.annotators, [IND, "NOT", "NOT"], strict=True):
        team.vote(user, label)
    words = ("withdraw", "study", "annotator0", "--round", "pilot")
    assert [command(*words, *extra)["withdrawn"] for extra in ([], ["--yes"], ["--yes"])] == [0, 1, 0]
    assert outcome(piloted) == ("settled", "NOT", "agreement", False)
    assert outcome(gold)[3]


def test_the_settings_form_saves_a_round_and_a_started_pilot(team):
    client, (a, b, c) = team.client(team.manager), team.annotators
    settings = {"save": 1, "guideline": 1, "votes_per_item": 3, "quota": 40, "people": [a.pk, b.pk, c.pk]}
    client.post("/p/study/rounds/main/", settings)
    main = command("round", "list", "study")["rounds"][0]
    assert (main["votes_per_item"], main["tie_break"], main["quota"], len(main["people"])) == (3, False, 40, 3)
    team.queue(round=create_round(team.project, "pilot", [a, b], **PILOT))
    client.post("/p/study/rounds/pilot/", {"save": 1, "guideline": 1, "finish_only": "on", "people": [a.pk, b.pk]})
    pilot = command("round", "list", "study")["rounds"][1]
    assert (pilot["finish_only"], pilot["people"], pilot["items"]) == (True, [a.username, b.username], 1)
