import pytest
from django.urls import reverse
from playwright.sync_api import expect

from annotation.models import Assignment, Item, Preferences, Protection, Vote
from annotation.queue.claiming import claim
from annotation.queue.people import annotator_for
from annotation.queue.voting import adjudicate, cast_vote, flag, skip
from annotation.study.disputes import open_next, waiting
from collection.lexicons.terms import Entry, create_lexicon
from tests.support.rules import GRP, IND, OTH, UNT
from tests.support.team import Team
from tiebreak.errors import TooLate
from tiebreak.projects.members import set_role

DISPUTES = "/api/v1/projects/study/disputes/"


def test_the_api_shows_votes_and_notes_and_takes_a_ruling(team):
    item, client = team.label(IND, GRP, "NOT"), team.client(team.adjudicator)
    flag(item.assignments.get(seat=1), "voters of one party")
    reply = client.post(DISPUTES, {}, "application/json").json()
    assert (reply["waiting"], reply["dispute"]["label"]) == (1, "OFF/TIN")
    assert [(vote["kind"], vote["label"], vote["note"]) for vote in reply["dispute"]["votes"]] == [
        ("first", IND, ""),
        ("first", GRP, "voters of one party"),
        ("tie-break", "NOT", ""),
    ]
    assert "annotator0" not in str(reply)

    def rule(label):
        return client.put(f"{DISPUTES}{item.pk}/ruling/", {"label": label, "reason": "why"}, "application/json")

    assert [rule(label).status_code for label in ("OFF", GRP, GRP, IND)] == [400, 200, 200, 409]
    assert client.post(DISPUTES, {}, "application/json").json() == {"waiting": 0, "dispute": None}


def test_only_this_projects_adjudicators_get_in(team):
    item, other = team.label(IND, GRP, OTH), Team("other")
    for user in (team.annotators[0], team.researcher):
        assert team.client(user).post(DISPUTES, {}, "application/json").status_code == 403
        assert team.client(user).get("/p/study/adjudicate/").status_code == 403
    assert other.client(other.manager).post(f"/p/other/adjudicate/{item.pk}/", {"label": GRP}).status_code == 404


def test_nobody_rules_on_an_item_that_annotators_can_finish(team):
    item = team.label("NOT", IND)
    assert not waiting(team.project, stuck=True).exists()
    with pytest.raises(TooLate, match="not waiting"):
        adjudicate(item, annotator_for(team.project, team.adjudicator), IND)


def test_a_stuck_item_can_be_ruled_on_and_its_reader_never_votes(team):
    item = team.label("NOT", IND)
    set_role(team.project, team.adjudicator, None)
    [held] = claim(team.project, team.annotators[2], 1)
    assert not waiting(team.project, stuck=True).exists()
    skip(held)
    Preferences.objects.create(project=team.project, user=team.manager)
    page = team.client(team.manager).get("/p/study/adjudicate/?stuck=1")
    assert page.context["item"] == item
    assert claim(team.project, team.manager, 1) == []
    with pytest.raises(TooLate):
        cast_vote(Assignment.objects.get(annotator__user=team.manager), IND)
    team.client(team.manager).post(f"/p/study/adjudicate/{item.pk}/?stuck=1", {"label": IND})
    assert Item.objects.values_list("label", "settled_by").get() == (IND, "adjudication")


def test_reading_a_dispute_locks_ones_own_vote(team):
    item = team.label(IND, GRP)
    own = team.vote(team.adjudicator, OTH)
    assert open_next(waiting(team.project), own.annotator).item == item
    with pytest.raises(TooLate):
        cast_vote(own, IND)
    assert Vote.objects.count() == 3


def test_two_adjudicators_get_different_items_while_there_are_enough(team):
    items = [team.label(IND, GRP, OTH) for _ in range(2)]
    people = [annotator_for(team.project, user) for user in (team.adjudicator, team.manager, team.join("a", "manager"))]
    assert [open_next(waiting(team.project), person).item for person in people] == [*items, items[0]]


def test_adjudicating_by_keyboard(transactional_db, visit):
    team = Team()
    first, second = (team.label(IND, GRP, "NOT", text=text) for text in ("<b>you</b> lot @sam", "second post"))
    Preferences.objects.create(project=team.project, user=team.adjudicator)
    page = visit(team.adjudicator, "/p/study/adjudicate/")
    assert page.inner_text("#dispute .subject").strip() == "<b>you</b> lot @USER"
    with page.expect_navigation():
        page.keyboard.press("s")
    page.keyboard.type("1")
    page.keyboard.press("Escape")
    page.keyboard.type("212aimed at 2 groups")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert second.adjudications.values_list("label", "reason").get() == (GRP, "aimed at 2 groups")
    page.keyboard.type("21")
    page.keyboard.press("Backspace")
    page.keyboard.type("2\n")
    page.wait_for_selector("#nothing-waiting")
    assert first.adjudications.get().label == UNT


def test_adjudicators_get_the_warning_and_their_own_choices(transactional_db, visit):
    team = Team()
    create_lexicon(team.project, "words", [Entry("clown")])
    flag(team.label(IND, GRP, OTH, text="what a clown").assignments.get(seat=0), "says clown")
    team.label(IND, GRP, OTH)
    page = visit(team.adjudicator, "/p/study/adjudicate/")
    expect(page.get_by_role("heading", name="Content warning")).to_be_visible()
    page.get_by_label("Mask words").check()
    page.get_by_label("Blur each post").check()
    with page.expect_navigation():
        page.click("#start")
    seen = []
    for _ in range(3):
        text = page.inner_text("main")
        seen.append(("what a" in text, text.count("clown")))
        page.keyboard.press("Space")
    assert seen == [(False, 0), (True, 0), (True, 2)]

    expect(page.locator("#break")).to_be_hidden()
    store = page.evaluate("JSON.parse(document.getElementById('setup').textContent).store")
    an_hour = (
        "store => localStorage[`${store}:stretch`] = JSON.stringify({began: Date.now() - 36e5, latest: Date.now()})"
    )
    page.evaluate(an_hour, store)
    page.reload()
    expect(page.locator("#break")).to_be_visible()


def test_consent_comes_before_any_dispute(team):
    team.label(IND, GRP, OTH)
    Preferences.objects.create(project=team.project, user=team.adjudicator)
    Protection.objects.create(project=team.project, consent_text="I agree.")
    client = team.client(team.adjudicator)
    assert client.get("/p/study/adjudicate/").url == reverse("wellbeing", args=["study"]) + "?next=adjudicate"
    assert client.post(DISPUTES, {}, "application/json").status_code == 403
