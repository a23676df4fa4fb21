from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from annotation.models import Assignment, Consent, Preferences, Protection, Round, Vote
from collection.lexicons.terms import Entry, create_lexicon, switch_terms
from collection.takedown import take_down
from tests.support.team import Team


class Api:
    def __init__(self, team, user):
        self.client, self.root = team.client(user), f"/api/v1/projects/{team.slug}"

    def claim(self, count=10, **body):
        return self.client.post(f"{self.root}/assignments/", {"count": count} | body, "application/json").json()

    def put(self, assignment, action, **body):
        return self.client.put(f"/api/v1/assignments/{assignment['id']}/{action}/", body, "application/json")

    def history(self):
        return self.client.get(f"{self.root}/history/").json()["assignments"]

    def consent(self, text):
        return self.client.put(f"{self.root}/consent/", {"text": text}, "application/json")


@pytest.fixture
def api(team):
    return Api(team, team.annotators[0])


def test_the_text_is_exact_and_the_plain_api_does_no_display_work(team, api):
    team.queue(["@marta  <b>hi</b>"])
    with CaptureQueriesContext(connection) as queries:
        [assignment] = api.claim()["assignments"]
    assert assignment["post"] == {"id": "p0", "text": "@marta  <b>hi</b>"}
    assert assignment["suggestion"] is None
    assert not any(table in query["sql"] for query in queries for table in ("preferences", "lexicon", "_guideline"))


def test_a_tie_break_looks_like_any_other_post(team):
    team.label("NOT", "OFF/UNT", text="same words", arm="lexicon")
    team.queue(["same words"])
    api = Api(team, team.annotators[2])

    def bare(assignment):
        return assignment | {"id": None, "post": assignment["post"]["text"]}

    tie_break, fresh = api.claim(screen=True)["assignments"]
    assert bare(tie_break) == bare(fresh)
    assert api.put(tie_break, "vote", label="NOT").json().keys() == api.put(fresh, "vote", label="NOT").json().keys()
    first, second = api.history()
    assert bare(first) == bare(second)


@pytest.mark.parametrize(
    ("action", "body"),
    [
        ("vote", {"label": "OFF"}),
        ("vote", {"label": "NOT\0"}),
        ("vote", {"label": "NOT", "seconds": "nan"}),
        ("vote", {}),
        ("skip", {"reason": "x" * 201}),
        ("flag", {"note": "\ud800"}),
    ],
)
def test_bad_input_is_400_and_changes_nothing(team, api, action, body):
    team.queue()
    reply = api.put(api.claim()["assignments"][0], action, **body)
    assert (reply.status_code, list(reply.json())) == (400, ["detail"])
    assert Assignment.objects.values_list("state", "note").get() == ("open", "")


def test_only_its_holder_reaches_an_assignment(team, api):
    team.queue()
    [assignment] = api.claim()["assignments"]
    for user in (team.annotators[1], team.manager, Team("other").manager):
        for action in ("vote", "skip", "flag"):
            assert Api(team, user).put(assignment, action, label="NOT", note="x").status_code == 404
    api.put(assignment, "vote", label="NOT")
    assert Api(team, team.annotators[1]).history() == []
    assert Api(team, team.researcher).client.get(f"{api.root}/history/").status_code == 403


def test_history_is_the_latest_twenty_and_has_no_post_that_was_taken_down(team, api):
    team.queue(23)
    *voted, skipped = api.claim(23)["assignments"]
    for assignment in voted:
        api.put(assignment, "vote", label="NOT")
    api.put(skipped, "skip")
    take_down([Assignment.objects.get(pk=voted.pop()["id"]).item.post_id])
    expected = [*((each["id"], "NOT") for each in voted[-19:]), (skipped["id"], None)]
    assert [(each["id"], each["label"]) for each in api.history()] == expected


def test_an_empty_reply_says_why(team, api):
    assert api.claim() == {"assignments": [], "reason": "done"}
    team.queue()
    Round.objects.update(paused=True)
    assert api.claim()["reason"] == "paused"


def test_masks_follow_the_lexicons_for_those_who_ask(team, api):
    team.queue(["a silly goose"])
    lexicon = create_lexicon(team.project, "mild", [Entry("silly"), Entry("goose")])

    def masked():
        parts = api.claim(screen=True)["assignments"][0]["shown"]["parts"]
        return [text for kind, text in parts if kind == "term"]

    assert masked() == []
    Preferences.objects.create(project=team.project, user=team.annotators[0], mask=True)
    assert masked() == ["silly", "goose"]
    switch_terms(lexicon, ["goose"], enabled=False)
    assert masked() == ["silly"]


def test_no_post_without_consent_to_the_current_text(team, api):
    team.queue(2)
    Protection.objects.create(project=team.project, consent_text="I take part.")
    assert api.claim() == {"assignments": [], "reason": "consent"}
    assert api.consent("Something else.").status_code == 400
    assert api.consent("I take part.").json()["needed"] is False
    api.consent("I take part.")
    assert Consent.objects.count() == 1
    first, _ = api.claim()["assignments"]

    Protection.objects.update(consent_text="I take part, and may stop.")
    assert api.put(first, "vote", label="NOT").status_code == 200  # an answer that was given is never lost
    assert (api.claim()["reason"], api.history()) == ("consent", [])
    api.consent("I take part, and may stop.")
    assert len(api.claim()["assignments"]) == 1

    assert api.client.delete(f"{api.root}/consent/").json()["needed"] is True
    assert api.claim()["reason"] == "consent"
    assert not Assignment.objects.filter(state="open").exists()


def test_the_daily_limit_counts_answers_but_not_skips_or_changes(team, api):
    team.queue(9)
    assert len(api.claim(5)["assignments"]) == 5
    Protection.objects.create(project=team.project, daily_limit=2)
    assert len(api.claim(2)["assignments"]) == 2
    first, second = api.claim()["assignments"]
    api.put(first, "vote", label="NOT")
    api.put(first, "vote", label="OFF/UNT")
    api.put(second, "skip")
    [third] = api.claim()["assignments"]
    api.put(third, "vote", label="NOT")
    assert api.claim() == {"assignments": [], "reason": "daily-limit"}
    assert len(Api(team, team.annotators[1]).claim()["assignments"]) == 2
    Assignment.objects.update(answered_at=F("answered_at") - timedelta(days=1))
    assert len(api.claim()["assignments"]) == 2
    assert Vote.objects.filter(standing=True).count() == 2
