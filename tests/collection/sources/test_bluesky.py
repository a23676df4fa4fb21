import json
import re

import pytest
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext

from collection.models import Post
from collection.sources.client import Batch
from collection.sources.storing import stored_among
from tests.support.instance import wait_for


def numbered(count, start=0):
    return [f"this is the post with the number {number:04}" for number in range(start, start + count)]


def test_posts_arrive_with_their_origin_and_a_hashed_author(team, jetstream):
    uri = jetstream.post("  Good morning to all of you & yours  ", langs=["de", "en-GB"], reply={"root": {}})
    team.add("bluesky", "--cap", 1, "--language", "en")

    assert team.do("run")["state"] == "done"

    post = Post.objects.get()
    assert (post.key, post.text, post.language) == (uri, "Good morning to all of you & yours", "en")
    assert (post.origin.platform, post.origin.name, post.origin.strategy) == ("bluesky", "s", "random")
    assert post.author == team.project.keyed_hash("did:plc:someone")
    assert post.posted_at.isoformat() == "2026-12-30T10:00:00+00:00"


def test_cuts_refusals_and_repeats_lose_and_double_nothing(team, jetstream, waits):
    for text in numbered(600):
        jetstream.post(text)
    jetstream.refusals = [503, 502, 429]
    too_slow = json.dumps({"$type": "error", "error": "ConsumerTooSlow"})
    jetstream.mishaps = {100: "cut", 300: "close", 400: too_slow, 500: jetstream.frames[7]}
    team.add("bluesky", "--cap", 600)

    source = team.work_once()

    assert team.texts() == numbered(600)
    assert (source.kept, source.read) == (600, 601)
    assert waits == [5, 10, 60, 0, 0.25, 0.5]
    assert int(jetstream.queries[-1]["cursor"]) == jetstream.times[399]


def test_malformed_events_do_not_stop_the_stream(team, jetstream):
    jetstream.post(None)
    jetstream.post("")
    jetstream.post("half of a pair \ud83d is no text at all")
    jetstream.post("the tags are of the wrong type", langs=[7])
    jetstream.event("identity", "did:plc:someone", identity={})
    jetstream.post("a null \0 and a bell \a are in this one", createdAt="0001-01-01T00:00:00+14:00")
    jetstream.post("this one has no tag and a date that is no date", langs=None, createdAt="soon")
    jetstream.mishaps = {0: "not JSON", 1: "[]"}
    team.add("bluesky", "--cap", 2, "--language", "en")

    team.do("run")

    assert team.texts() == [
        "a null \ufffd and a bell \a are in this one",
        "this one has no tag and a date that is no date",
    ]
    assert list(Post.objects.values_list("posted_at", "language")) == [(None, "en")] * 2


def test_deleted_posts_and_accounts_are_taken_down(team, jetstream):
    [imported] = team.add_posts(["a file's post"])
    regretted = jetstream.post("I will regret this post")
    jetstream.post("I am leaving this place", did="did:plc:leaver")
    jetstream.post("I am taking a break", did="did:plc:rester")
    team.add("bluesky")
    with team.streaming():
        wait_for(lambda: team.source().kept == 3)
        jetstream.delete(jetstream.post("this is gone in a moment"))
        jetstream.delete("at://did:plc:other/app.bsky.feed.post/never-kept")
        jetstream.delete(regretted)
        jetstream.account("did:plc:rester", "deactivated")
        jetstream.account("did:plc:leaver", "deleted")
        jetstream.post("I will regret this post", rkey=regretted.rpartition("/")[2])
        wait_for(lambda: team.source().cursor["seq"] == len(jetstream.frames))

    assert team.texts() == ["I am taking a break", imported.text]
    assert team.source().taken_down == Post.objects.filter(text="").count() >= 2


def test_deletions_never_scan_the_pool(team):
    team.add("bluesky")
    source = team.source()
    with CaptureQueriesContext(connection) as queries:
        stored_among(source, Batch(deleted=["a", "b"], deleted_authors=["c", "d"]))
    lookups = [query["sql"] for query in queries if "collection_post" in query["sql"]]
    assert len(lookups) == 2
    for sql in lookups if connection.vendor == "sqlite" else ():
        with connection.cursor() as cursor:
            assert re.search(r"\b(key|author)=\?", str(cursor.execute(f"EXPLAIN QUERY PLAN {sql}").fetchall()))


def test_a_raised_cap_carries_on_from_the_middle_of_a_batch(team, jetstream):
    for text in numbered(400):
        jetstream.post(text)
    team.add("bluesky", "--cap", 30)
    assert "cap of 30" in team.do("run")["error"]
    assert team.texts() == numbered(30)
    with pytest.raises(CommandError, match="Raise the cap"):
        team.do("run")

    team.do("change", "--cap", 300)
    team.do("run")

    assert team.texts() == numbered(300)


def test_a_pause_replays_and_says_when_it_could_not(team, jetstream):
    jetstream.post(numbered(1)[0])
    team.add("bluesky")
    with team.streaming():
        wait_for(lambda: team.source().kept == 1)
    for text in numbered(5, start=1):
        jetstream.post(text)
    jetstream.sent, jetstream.floor = 6, 3

    with team.streaming():
        wait_for(lambda: team.source().kept == 4)

    assert team.texts() == numbered(1) + numbered(3, start=3)
    assert "could not replay" in team.source().error


def test_a_scheduled_run_listens_for_a_while_from_the_present(team, jetstream, monkeypatch):
    monkeypatch.setattr("collection.sources.bluesky.QUIET_S", 0.2)
    jetstream.post(numbered(1)[0])
    team.add("bluesky", "--every", 60, "--listen", 0.01)

    reports = [team.do("run"), team.do("run")]

    assert [(report["state"], report["kept"]) for report in reports] == [("waiting", 1)] * 2
    assert ["cursor" in query for query in jetstream.queries] == [False, False]


def test_a_silent_stream_is_opened_again(team, jetstream, waits, monkeypatch):
    monkeypatch.setattr("collection.sources.bluesky.DEAD_S", 0.1)
    team.add("bluesky")
    with team.streaming():
        wait_for(lambda: len(jetstream.queries) > 1)
    assert "fell silent" in team.source().error


@pytest.mark.parametrize("status", [400, 401, 402])
def test_a_refusal_stops_the_source(team, jetstream, status):
    jetstream.refusals = [status]
    team.add("bluesky")
    source = team.work_once()
    assert (source.state, len(jetstream.queries)) == ("failed", 1)
    assert f"HTTP {status}" in source.error


def test_filters_keep_one_language_a_lexicon_or_a_share(team, jetstream):
    persian = "امروز هوا خیلی خوب است و من به پارک می‌روم"
    jetstream.post("آج موسم بہت اچھا ہے اور میں پارک جا رہا ہوں", langs=["fa"])
    jetstream.post("الطقس جميل جدا اليوم وأنا ذاهب إلى الحديقة", langs=None)
    jetstream.post(persian + " فردا", langs=["ar"])
    jetstream.post(persian, langs=["fa-IR"])
    jetstream.post("آفرین", langs=["fa"])
    team.add("bluesky", "--language", "fa", "--cap", 2)
    team.do("run")
    assert team.texts() == ["آفرین", persian]

    team.lexicon("drinks", ["tea"])
    jetstream.post("a steady team of steam engines")
    jetstream.post("Would you like some TEA, then?")
    assert team.add("bluesky", "--lexicon", "drinks", "--cap", 1, name="words")["strategy"] == "keyword"
    team.do("run", name="words")
    assert [post.text for post in team.source("words").origin.posts.all()] == ["Would you like some TEA, then?"]

    for text in numbered(2000):
        jetstream.post(text)
    assert team.add("bluesky", "--percent", 10, name="tenth")["strategy"] == "random"
    with team.streaming("tenth"):
        wait_for(lambda: team.source("tenth").read == 2000)
    assert 140 < team.source("tenth").kept < 260


def test_a_trial_shows_posts_and_stores_nothing(team, jetstream):
    for text in numbered(8):
        jetstream.post(text)
    team.add("bluesky")
    assert [post["text"] for post in team.do("test")["examples"]] == numbered(5)
    assert (team.texts(), team.source().cursor) == ([], {})
