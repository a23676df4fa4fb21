import logging

import pytest
from django.contrib.auth.models import User
from django.core import serializers
from django.core.management import CommandError
from django.db import connection
from playwright.sync_api import expect

from collection.models import Source
from tests.support.services import x, youtube
from tiebreak.jobs.models import Job


def test_only_managers_change_sources(team, x_api):
    here = f"/p/study/sources/{team.add('x-search', '--cap', 100)['id']}/"
    outsider = type(team)("other").manager
    for user, to_read in ((team.researcher, 200), (team.annotators[0], 403), (outsider, 404)):
        client = team.client(user)
        assert {client.get(path).status_code for path in ("/p/study/sources/", here)} == {to_read}
        changes = [here + "settings/", here + "test/", here + "control/", "/p/study/sources/new/bluesky/"]
        changes.append("/p/study/sources/recheck/")
        assert {client.post(path, {"start": ""}).status_code for path in changes} == {max(to_read, 403)}
    assert client.get(here.replace("study", "other")).status_code == 404
    assert not x_api.requests


def test_only_an_admin_spends_the_admins_x_token(team, x_api, work):
    x_api.post("here is the post that we have")
    here = f"/p/study/sources/{team.add('x-search', '--cap', 100)['id']}/"
    team.do("run")
    x_api.requests.clear()
    client = team.client(team.manager)
    settings = {field.name: field.initial or "" for field in client.get(here + "settings/").context["form"]}
    tries = {
        "/p/study/sources/new/x-search/": settings | {"name": "mine"},
        here + "settings/": settings | {"cap": 1_000_000},
        here + "test/": {},
        here + "control/": {"start": ""},
    }
    for path, data in tries.items():
        assert "Only an admin may spend" in client.post(path, data, follow=True).text, path
    client.post(here + "control/", {"recheck": ""})
    client.post("/p/study/sources/recheck/")
    work()
    assert [job.error[:13] for job in Job.objects.filter(kind="recheck")] == ["Only an admin"] * 2
    assert (Source.objects.get().cap, Source.objects.get().state, len(x_api.requests)) == (100, "done", 0)

    User.objects.filter(pk=team.manager.pk).update(is_superuser=True)
    client.post(here + "control/", {"start": ""})
    assert Source.objects.get().state == "active"


def test_keys_reach_no_page_log_or_row(team, x_api, tube, waits, monkeypatch, caplog, settings):
    caplog.set_level(logging.DEBUG)
    for variable in ("TIEBREAK_X_TOKEN", "TIEBREAK_YOUTUBE_KEY"):
        monkeypatch.delenv(variable)
    x_api.fail("/recent", "cut", x.problem(400, f"Bad request from {x.TOKEN}"))
    tube.fail("/commentThreads", "cut", youtube.error(403, "keyExpired", f"{youtube.KEY} has expired"))
    team.add("x-search", "--cap", 100, key=x.TOKEN)
    team.add("youtube", "--videos", "a" * 11, name="tube", key=youtube.KEY)
    client, seen = team.client(team.manager), []
    for name in ("s", "tube"):
        with pytest.raises(CommandError, match=r"\[key\]"):
            team.do("run", name=name)
        source = team.source(name)
        paths = [source.get_absolute_url(), source.get_absolute_url() + "settings/", source.job.get_absolute_url()]
        seen += [client.get(path).text for path in paths]
    seen.append(client.post("/p/study/sources/new/x-search/", {"key": x.TOKEN}).text)
    seen += [caplog.text, serializers.serialize("json", [*Source.objects.all(), *Job.objects.all()])]
    assert "secret" not in "".join(seen)

    settings.SECRET_KEY = "another"
    refusal = "Enter it again" if connection.vendor == "sqlite" else "TIEBREAK_SECRET_KEY"  # machines must share it
    with pytest.raises(CommandError, match=refusal):
        team.do("run")


def test_every_form_opens(team):
    client = team.client(team.manager)
    assert {client.get(f"/p/study/sources/new/{kind}/").status_code for kind in Source.Kind.values} == {200}
    assert client.get("/p/study/sources/new/myspace/").status_code == 404


def test_a_manager_sets_up_tests_starts_and_rechecks_a_source(team, x_api, visit, work):
    posts = [x_api.post(f"here is the post that we call number {number}") for number in range(30)]
    page = visit(team.manager, "/p/study/sources/")
    page.get_by_text("X recent search").click()
    page.get_by_label("Name").fill("<b>Random</b>")
    page.get_by_label("Bearer token").fill(x.TOKEN)
    page.get_by_label("Cap").fill("1000")
    expect(page.locator("#cost")).to_have_text("Up to $5.00 at its cap.")
    expect(page.get_by_label("Minutes between runs")).to_be_hidden()
    page.get_by_label("On a schedule").check()
    page.get_by_label("Minutes between runs").fill("90")
    page.get_by_role("button", name="Save").click()

    page.get_by_role("button", name="Test").click()
    expect(page.locator("#trial")).to_contain_text("30 posts matched")
    page.get_by_role("button", name="Start (up to $5.00").click()
    expect(page.locator(".badge")).to_have_text("Starting")
    work()
    expect(page.locator(".badge")).to_have_text("Waiting", timeout=20_000)
    expect(page.locator(".figures dd")).to_have_text(["30", "30", "30 of 1,000", "0", "$0.15 of $5.00"])
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text("<b>Random</b>")

    del x_api.posts[posts[0]["id"]]
    page.goto("/p/study/sources/")
    page.get_by_role("button", name="Check 30 X posts for deletions (up to $0.15)").click()
    expect(page.locator(".badge")).to_have_text("Queued")
    work()
    expect(page.get_by_text("Checked 30 posts, and took down 1.")).to_be_visible(timeout=20_000)
