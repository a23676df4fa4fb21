"""The agreement pages, and all quality pages in a browser."""

import html
import random
import re
from datetime import timedelta

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.utils import timezone
from playwright.sync_api import expect

from annotation.models import Round
from annotation.queue.claiming import claim
from annotation.queue.enqueue import enqueue
from annotation.queue.voting import cast_vote
from tests.support.tallies import add_votes
from tests.support.team import Team
from tiebreak.errors import TooLate

IND, GRP, UNT = "OFF/TIN/IND", "OFF/TIN/GRP", "OFF/UNT"


def get(team, path, user=None, **query):
    return team.client(user or team.researcher).get(f"/p/{team.slug}/{path}/", query)


def cells(response):
    links = re.findall(r'<a href="([^"]*/posts/[^"]*)">(\d+)</a>', response.text)
    return [(html.unescape(url), int(posts)) for url, posts in links]


def test_the_arm_of_a_whole_pool_is_told_apart_from_every_arm(team):
    for arm in ("all", "random"):
        team.label("NOT", "NOT", arm=arm)
    links = re.search(r'aria-label="Sampling arm">(.*?)</nav>', get(team, "agreement").text)[1]
    assert re.findall(r">([^<]+)</a>", links) == ["every arm", "whole pool", "random"]


@pytest.mark.parametrize("level", ["A", "B", "C", "whole"])
def test_every_cell_opens_as_many_posts_as_it_counts(team, level):
    ballots = [("NOT", "NOT"), ("NOT", IND), (IND, "NOT"), (IND, GRP, GRP), (UNT, IND), ("OFF", IND), ("OFF/TIN", GRP)]
    add_votes(team, [dict(zip("abc", labels, strict=False)) for labels in ballots])
    client, page = team.client(team.researcher), get(team, "agreement", level=level)
    pair = client.get(html.unescape(re.search(r'href="([^"]*/pair/[^"]*)"', page.text)[1]))
    assert cells(page)
    assert cells(pair)
    for url, posts in cells(page) + cells(pair):
        assert client.get(url).text.count("post number") == posts, url


def test_a_long_list_of_posts_comes_in_pages(team):
    add_votes(team, 60 * [{"a": "NOT", "b": UNT}])
    first = get(team, "agreement/posts", row="NOT", column="OFF")
    second = get(team, "agreement/posts", row="NOT", column="OFF", before=first.context["before"])
    assert len(set(re.findall(r"post number p\d+", first.text + second.text))) == 60
    assert "Older posts" not in second.text


def test_a_manager_who_reads_votes_cannot_then_vote_on_them(team):
    team.label("NOT", UNT, text="waits for a tie-break")
    assert "waits for a tie-break" in get(team, "agreement/posts", team.manager, row="NOT", column="OFF").text
    assert claim(team.project, team.manager, 1) == []


def test_nor_on_the_same_post_in_a_later_round(team):
    item = team.label("NOT", "NOT")
    enqueue(Round.objects.create(project=team.project, name="again"), [(item.post_id, "random")], random.Random(0))
    assert "post number" in get(team, "agreement/posts", team.manager, row="NOT", column="NOT").text
    assert claim(team.project, team.manager, 1) == []
    assert len(claim(team.project, team.adjudicator, 1)) == 1


def test_a_manager_who_labels_sees_only_finished_posts(team):
    team.queue(["settled"])
    own = team.vote(team.manager, "NOT")
    team.vote(team.annotators[0], "NOT")
    team.label("NOT", UNT, text="waits for a tie-break")
    assert "waits for a tie-break" not in get(team, "agreement/posts", team.manager, row="NOT", column="OFF").text
    assert len(claim(team.project, team.manager, 1)) == 1
    assert "settled" in get(team, "agreement/posts", team.manager, row="NOT", column="NOT").text
    with pytest.raises(TooLate):
        cast_vote(own, UNT)


def test_a_large_team_is_compared_a_few_at_a_time(team):
    add_votes(team, [{f"person{n:02}": "NOT" for n in range(15)}, {"person13": UNT, "person14": UNT}])
    page = get(team, "agreement", team.manager)
    assert "Showing 12 of 15 people" in page.text
    assert "person13</bdi>" in page.text
    assert "person12</bdi>" not in page.text
    options = re.findall(r'<option value="(\d+)"[^>]*>person(?:09|11|12)<', page.text)
    chosen = get(team, "agreement", team.manager, person=options)
    assert set(re.findall(r"(person\d+)</bdi>", chosen.text)) == {"person09", "person11", "person12"}


@pytest.mark.parametrize("path", ["overview", "agreement", "agreement/pair", "agreement/posts", "annotators"])
def test_reports_are_for_readers_and_names_for_managers(team, path):
    team.label("NOT", "NOT")
    query = {"row": "NOT", "column": "NOT", "person": list(team.project.annotators.values_list("pk", flat=True))}
    assert get(team, path, team.adjudicator, **query).status_code == 403
    assert "annotator0" in get(team, path, team.manager, **query).text
    anonymous = get(team, path, **query)
    assert (anonymous.status_code, "annotator0" in anonymous.text) == (200, False)


@pytest.mark.parametrize("query", [{"level": "Z"}, {"arm": "\0"}, {"round": "\0"}, {"row": "\0"}, {"before": "9" * 30}])
def test_an_address_that_names_nothing_is_not_found(team, query):
    team.label("NOT", "NOT")
    assert get(team, "agreement/posts", **{"row": "NOT", "column": "NOT"} | query).status_code == 404


def test_in_a_browser_the_overview_updates_and_every_page_is_accessible(visit):
    team = Team()
    ann, bob, cy = team.annotators
    pilot = Round.objects.create(project=team.project, name="pilot", yields_gold=False)
    add_votes(team, [{ann: "NOT", bob: UNT, cy: UNT}], round=pilot)
    for days_ago in (2, 1):
        ballots = 20 * [{ann: "NOT", bob: "NOT", cy: "NOT"}] + 5 * [{ann: IND, bob: IND, cy: GRP}]
        add_votes(team, ballots, created_at=timezone.now() - timedelta(days_ago), seconds=0.5)

    page = visit(team.manager, "/p/study/")
    expect(page.locator("#live")).to_contain_text("50 of 50")
    team.label("NOT", UNT, text="<b>plain</b> text")
    expect(page.locator("#live")).to_contain_text("50 of 51", timeout=15_000)

    def check(page):
        assert [violation["id"] for violation in Axe().run(page).response["violations"]] == []

    check(page)
    page.get_by_role("link", name="All figures, explained").click()
    expect(page.locator(".trend .alpha circle")).to_have_count(3)
    check(page)
    page.emulate_media(color_scheme="dark")
    check(page)
    page.get_by_role("group", name="Confusion matrix").get_by_role("link", name="1", exact=True).first.click()
    expect(page.locator(".post-text")).to_have_text("<b>plain</b> text")
    page.get_by_role("link", name="Annotators").click()
    expect(page.locator(".notice.warning").first).to_contain_text("May be rushing")
    check(page)
    check(visit(cy, "/p/study/my-work/", viewport={"width": 380, "height": 700}))
