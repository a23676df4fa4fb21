"""The pages around the screen: the warning, protection and guidelines."""

import pytest

from annotation.guidelines import publish, render_markdown
from annotation.models import Consent, Preferences, Protection, Round
from collection.models import Post

WELLBEING, PROTECTION, EDIT = "/p/study/label/wellbeing/", "/p/study/protection/", "/p/study/guidelines/edit/"


def test_the_warning_comes_once_and_again_for_a_new_consent_text(team):
    client = team.client(team.annotators[0])
    assert client.get("/p/study/label/").url == WELLBEING
    client.post(WELLBEING, {"blur": "on", "break_minutes": 15})
    assert client.get("/p/study/label/").status_code == 200
    assert Preferences.objects.values_list("mask", "blur", "break_minutes").get() == (False, True, 15)

    team.client(team.manager).post(PROTECTION, {"consent_text": "I take part.\r\n\r\nFreely."})
    assert client.get("/p/study/label/").url == WELLBEING
    for unticked_or_outdated in ({}, {"consent": "I take part."}):
        assert "tick the box" in client.post(WELLBEING, {"break_minutes": 15} | unticked_or_outdated).text
    client.post(WELLBEING, {"break_minutes": 15, "consent": "I take part.\r\n\r\nFreely."})
    assert client.get("/p/study/label/").status_code == 200

    client.post(WELLBEING, {"withdraw": 1})
    assert client.get("/p/study/label/").url == WELLBEING
    assert Consent.objects.get().withdrawn_at


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("example.org/help", "https://example.org/help"),
        ("care@example.org", "mailto:care@example.org"),
        ("mailto:care@example.org", "mailto:care@example.org"),
        ("javascript:alert(1)", None),
        ("javascript://example.org/%0aalert(1)", None),
    ],
)
def test_a_support_link_is_a_web_or_email_address(team, typed, stored):
    team.client(team.manager).post(PROTECTION, {"support_url": typed})
    assert Protection.objects.values_list("support_url", flat=True).first() == stored


def test_a_manager_chooses_the_context_column_among_those_there_are(team):
    team.add_posts(1)
    Post.objects.update(metadata={"parent": "hi"})
    for chosen, stands in [("parent", "parent"), ("missing", "parent"), ("", "")]:
        team.client(team.manager).post(PROTECTION, {"context_column": chosen})
        team.project.refresh_from_db()
        assert team.project.context_column == stands


@pytest.mark.parametrize("path", [PROTECTION, EDIT, "/p/study/guidelines/preview/"])
def test_only_managers_set_things_up(team, path):
    for user in (team.annotators[0], team.adjudicator, team.researcher):
        assert team.client(user).post(path).status_code == 403


def test_publishing_moves_the_chosen_rounds_and_votes_record_their_version(team):
    earlier = team.label("NOT", "NOT")
    pilot = Round.objects.create(project=team.project, name="pilot", open_to_all=False)
    manager, annotator = team.client(team.manager), team.client(team.annotators[0])
    form = {"text": "# Sarcasm\r\nIt counts.", "change": "On sarcasm", "rounds": [team.round.pk], "based_on": 1}
    assert manager.post(EDIT, form).url == "/p/study/guidelines/2/"
    assert dict(Round.objects.values_list("name", "guideline")) == {"main": 2, pilot.name: 1}
    assert "It counts." in annotator.get("/p/study/guidelines/").text
    assert "How to read a post" in annotator.get("/p/study/guidelines/1/").text
    assert annotator.get("/p/study/guidelines/99999999999/").status_code == 404
    assert [item.votes.first().guideline for item in (earlier, team.label("NOT"))] == [1, 2]


def test_two_editors_do_not_overwrite_each_other_unawares(team):
    publish(team.project, "Theirs.", "Theirs", [], based_on=1)
    manager, form = team.client(team.manager), {"text": "Mine.", "change": "Mine", "based_on": 1}
    page = manager.post(EDIT, form).text
    assert all(text in page for text in ("Version 2 was published meanwhile", "Mine.", 'name="based_on" value="2"'))
    assert "same as version 2" in manager.post(EDIT, form | {"text": "Theirs.", "based_on": 2}).text
    assert team.project.guidelines.count() == 2


def test_markdown_brings_no_markup_of_its_own():
    html = render_markdown("<script>x</script> [a](javascript:x) ![b](https://example.org/b.png)\n\n|a|\n|-:|\n|b|")
    assert '<table dir="auto">' in html
    assert not any(markup in html for markup in ("<script", 'href="javascript', "<img", "style="))
