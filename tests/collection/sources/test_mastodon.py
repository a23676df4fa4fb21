import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import CommandError

from collection.models import Post
from collection.sources.mastodon import plain_text
from collection.sources.network import is_public
from tests.support.instance import wait_for
from tests.support.services.base import Reply
from tests.support.services.mastodon import TOKEN, Mastodon

PUBLIC = "/timelines/public"


def fill(toots, count, **options):
    texts = [f"here is the post that we call number {n:03}" for n in range(toots.count, toots.count + count)]
    for text in texts:
        toots.post(text, **options)
    return texts


def add(team, toots, *options, **more):
    return team.add("mastodon", "--server", toots.url, "--mode", "once", *options, **more)


def test_it_reads_some_history_then_goes_forward_without_gaps(team, toots, waits):
    earlier = fill(toots, 90)
    add(team, toots, "--history", 80)
    assert team.do("run")["kept"] == 80
    later = fill(toots, 50)
    reset = {"X-RateLimit-Reset": (datetime.now(UTC) + timedelta(seconds=200)).isoformat()}
    limited = [Reply({}, 429, reset), Reply({}, 429, {"X-RateLimit-Reset": int(time.time()) + 100})]
    toots.fail(PUBLIC, None, "cut", Reply(b"Bad gateway", 502), Reply({"error": "Busy"}), Reply(b"<html>"), *limited)

    source = team.work_once()

    assert (team.texts(), source.read, source.state) == (earlier[10:] + later, 130, "done")
    assert waits == [0, 5, 10, 20, pytest.approx(190, abs=11), pytest.approx(90, abs=11)]


def test_hashtags_boosts_warnings_and_authors_who_opt_out(team, toots):
    both = toots.post("I like both of these drinks", tags=[{"name": "tea"}, {"name": "چای"}], spoiler_text="food")
    toots.post("", tag="tea", reblog=toots.post("this one was boosted by someone", language=None))
    toots.post("please do not index what I write", tag="tea", account={"id": "2", "noindex": True})
    toots.post("this one has no hashtag at all")
    assert add(team, toots, "--hashtags", "#tea، چای")["strategy"] == "keyword"

    assert team.do("run")["read"] == 4

    assert team.texts() == ["I like both of these drinks", "this one was boosted by someone"]
    assert Post.objects.get(key=both["uri"]).metadata == {"status": both["id"], "content_warning": "food"}


def test_html_becomes_the_text_that_readers_see():
    link = '<a href="#"><span class="invisible">https://</span><span>example.org/a</span><span>b</span></a>'
    html = f"<p>One &amp;lt; two<br />three</p><p>{link} <a>#<span>tag</span></a> AT&amp;T</p>"
    assert plain_text(html) == "One &lt; two\nthree\n\nhttps://example.org/ab #tag AT&T"


def test_continuous_polling_begins_on_an_empty_timeline(team, toots, monkeypatch):
    monkeypatch.setattr("collection.sources.mastodon.Mastodon.poll_s", 0.05)
    team.add("mastodon", "--server", toots.url)
    with team.streaming():
        wait_for(lambda: toots.asked(PUBLIC))
        texts = fill(toots, 3)
        wait_for(lambda: team.texts() == texts)


def test_closed_timelines_and_bad_tokens_say_what_to_do(team, toots):
    fill(toots, 1)
    add(team, toots)
    for toots.access, advice in (("disabled", "switched this timeline off"), ("authenticated", "only to its members")):
        with pytest.raises(CommandError, match=advice):
            team.do("run")
    team.do("change", key="wrong")
    with pytest.raises(CommandError, match="refused the token"):
        team.do("run")
    team.do("change", key=TOKEN)
    toots.fail(PUBLIC, Reply({}, 402))
    with pytest.raises(CommandError, match="HTTP 402"):
        team.do("run")
    assert team.do("run")["kept"] == 1


def test_recheck_takes_down_what_the_server_no_longer_shows(team, toots):
    texts = fill(toots, 25)
    add(team, toots)
    team.do("run")
    toots.statuses.popitem()
    assert team.do("recheck")["taken_down"] == 1
    assert team.texts() == texts[:-1]


def test_tokens_go_only_to_the_server_that_they_are_for(team, toots, monkeypatch):
    monkeypatch.setenv("TIEBREAK_MASTODON_TOKEN", TOKEN)
    monkeypatch.setenv("TIEBREAK_MASTODON_SERVER", toots.url + "/")
    with closing(Mastodon()) as other:
        add(team, toots, name="admins")
        team.do("test", name="admins")
        toots.fail(PUBLIC, Reply({}, 302, {"Location": f"{other.url}/api/v1{PUBLIC}"}))
        team.do("test", name="admins")
        add(team, toots, key=TOKEN)
        team.do("change", "--server", other.url)
        team.do("test")

    assert {request.headers["Authorization"] for request in toots.requests} == {f"Bearer {TOKEN}"}
    assert {request.headers["Authorization"] for request in other.requests} == {None}


def test_a_token_is_never_taken_for_a_file_name(team, toots, tmp_path):
    (tmp_path / "private").write_text("the contents")
    add(team, toots, key=tmp_path / "private")
    with pytest.raises(CommandError, match="refused the token"):
        team.do("test")
    assert toots.requests[0].headers["Authorization"] == f"Bearer {tmp_path / 'private'}"


def test_a_reply_without_end_is_dropped(team, toots, monkeypatch):
    monkeypatch.setattr("collection.sources.network.LARGEST_REPLY", 10_000)
    toots.fail(PUBLIC, Reply(b" " * 1000 for _ in range(100)))
    add(team, toots)
    with pytest.raises(CommandError, match="without end"):
        team.do("test")


def test_a_private_server_is_refused_unless_the_admin_allows_it(team, toots, monkeypatch):
    add(team, toots)
    monkeypatch.delenv("TIEBREAK_ALLOW_PRIVATE_SERVERS")
    team.add("mastodon", "--server", f"localhost:{toots.server.server_port}", name="by-name")
    for name in ("s", "by-name"):
        for action in ("test", "run"):
            with pytest.raises(CommandError, match="private network"):
                team.do(action, name=name)
    assert toots.requests == []


def test_every_redirect_is_checked_too(team, toots, monkeypatch):
    """Both servers are on loopback, so the check is made to pass the first requests and fail the redirected one."""
    add(team, toots)
    monkeypatch.delenv("TIEBREAK_ALLOW_PRIVATE_SERVERS")
    monkeypatch.setattr("collection.sources.network.is_public", lambda address: not toots.asked(PUBLIC))
    with closing(Mastodon()) as inner:
        toots.fail(PUBLIC, Reply({}, 302, {"Location": f"{inner.url}/api/v1{PUBLIC}"}))
        with pytest.raises(CommandError, match="private network"):
            team.do("test")
    assert (toots.requests[0].headers["Host"], inner.requests) == (toots.url.removeprefix("http://"), [])


def test_a_checked_address_is_still_held_to_the_servers_name(team, toots, monkeypatch, tmp_path):
    fill(toots, 2)
    monkeypatch.delenv("TIEBREAK_ALLOW_PRIVATE_SERVERS")
    monkeypatch.setattr("collection.sources.network.is_public", lambda address: True)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(toots.use_tls("localhost", tmp_path)))
    for host in ("localhost", "127.0.0.1"):
        team.add("mastodon", "--server", f"{host}:{toots.server.server_port}", "--mode", "once", name=host)

    assert team.do("run", name="localhost")["kept"] == 2
    with pytest.raises(CommandError, match="SSLError"):
        team.do("test", name="127.0.0.1")
    assert {request.headers["Host"] for request in toots.requests} == {f"localhost:{toots.server.server_port}"}


def test_which_addresses_are_public():
    private = (
        "127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 :: ::1 fe80::1 fd00::1"
    )
    wrapped = "::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::10.0.0.1 fec0::1"
    assert [address for address in f"{private} {wrapped}".split() if is_public(address)] == []
    assert all(map(is_public, ["93.184.215.14", "2a01:4f8::1", "64:ff9b::5db8:d70e"]))
