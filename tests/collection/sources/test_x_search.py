import time
from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import CommandError

from collection.models import Origin, Post
from tests.support.services.base import Reply
from tests.support.services.x import PROBLEMS, problem
from tests.support.team import command

RECENT = "/search/recent"


def fill(x_api, count, word="the", **options):
    return [x_api.post(f"here is {word} post that we call number {n:03}", **options) for n in range(count)]


def test_random_strategy_pages_then_polls_from_the_newest_post(team, x_api):
    sentence = "امروز هوا خوب است و من به پارک می‌روم"
    posts = [x_api.post(f"{sentence} {n}", "fa") for n in range(250)]
    fill(x_api, 5)
    assert team.add("x-search", "--language", "fa", "--cap", 1000)["cost_at_cap"] == 5

    assert team.do("run")["kept"] == 250
    x_api.post(sentence, "fa", ago=timedelta(minutes=1))
    time.sleep(1)
    report = team.do("run")

    assert (report["kept"], report["read"], report["cost"], report["strategy"]) == (251, 251, 1.255, "random")
    first, *_, last = [request.query for request in x_api.asked(RECENT)]
    assert first["query"].endswith(") lang:fa -is:retweet")
    assert "expansions" not in first
    assert (len(x_api.asked(RECENT)), last["since_id"]) == (4, posts[-1]["id"])


def test_faults_and_empty_pages_are_ridden_out(team, x_api, waits, monkeypatch):
    monkeypatch.setattr("collection.sources.network.TIMEOUT_S", (5, 3))  # a busy machine must not pass for the hang
    posts = fill(x_api, 230)
    limited = {"x-rate-limit-remaining": 0, "x-rate-limit-reset": int(time.time()) + 500}
    x_api.fail(
        RECENT,
        Reply({"meta": {"result_count": 0, "next_token": str(2**63)}}),
        None,
        problem(503, "Service Unavailable"),
        Reply({"errors": [{"title": "Internal Error", "type": PROBLEMS + "operational"}]}),
        Reply(b"<html>"),
        "cut",
        "hang",
        problem(429, "Too Many Requests", headers=limited),
        problem(429, "Too Many Requests"),
    )
    team.add("x-search", "--cap", 1000)

    source = team.work_once()

    assert (source.state, source.read) == ("done", 230)
    assert team.texts() == [post["text"] for post in posts]
    assert waits == [5, 10, 20, 0, 0.25, pytest.approx(490, abs=12), 120]


def test_a_spent_rate_limit_is_waited_for_without_a_refusal(team, x_api):
    spent = {"x-rate-limit-remaining": 0, "x-rate-limit-reset": int(time.time()) + 3000}
    x_api.fail(RECENT, Reply({"meta": {"next_token": str(2**63)}}, headers=spent))
    team.add("x-search", "--cap", 100)

    source = team.work_once()

    assert (source.state, len(x_api.requests)) == ("active", 1)
    assert source.due_at.timestamp() > spent["x-rate-limit-reset"]


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (problem(401, "Unauthorized"), "Copy a new one"),
        (problem(402, "CreditsDepleted"), "no credit left"),
        (problem(403, "Client Forbidden"), "access"),
        (problem(429, "UsageCapExceeded", "usage-capped"), "monthly cap"),
        (problem(400, "Invalid", body={"errors": [{"message": "Unknown operator."}]}), "Unknown operator"),
    ],
)
def test_what_will_not_pass_stops_the_source_and_it_resumes(team, x_api, reply, advice):
    fill(x_api, 150)
    x_api.fail(RECENT, None, reply)
    team.add("x-search", "--cap", 1000)

    with pytest.raises(CommandError, match=advice):
        team.do("run")

    assert (team.source().state, len(x_api.requests)) == ("failed", 2)
    assert team.do("run")["read"] == 150


def test_the_cap_is_needed_and_holds_across_runs(team, x_api):
    fill(x_api, 400)
    with pytest.raises(CommandError, match="needs a cap"):
        team.add("x-search")
    team.add("x-search", "--cap", 135, "--percent", 50)

    assert [team.do("run")["read"], len(x_api.billed)] == [135, 135]
    team.do("change", "--cap", 144)
    assert "cap of 144" in team.do("run")["error"]
    team.do("change", "--cap", 200)
    assert [team.do("run")["read"], len(x_api.billed)] == [200, 200]


def test_lexicon_queries_share_the_cap(team, x_api):
    words = [f"drink{letter}{other}" for letter in "abcdefgh" for other in "abcdefghij"]
    for word in words:
        fill(x_api, 3, word)
    team.lexicon("drinks", words)
    team.add("x-search", "--lexicon", "drinks", "--cap", 60)

    assert team.do("run")["kept"] == 60

    assert [request.query["max_results"] for request in x_api.asked(RECENT)][:1] == ["30"]
    assert len({request.query["query"] for request in x_api.asked(RECENT)}) == 2
    assert Origin.objects.get().strategy == "keyword"


@pytest.mark.parametrize("names", ["tweet", "post"])
def test_long_posts_and_retweets_come_whole(team, x_api, monkeypatch, names):
    monkeypatch.setenv("TIEBREAK_X_NAMES", names)
    long = "tea & cake are <b>good</b> for you, they say. " * 9 + "The end."
    original = x_api.post(long, ago=timedelta(days=20))
    x_api.post("", retweets=original)
    x_api.post(long + " Again.")
    team.add("x-search", "--query", "tea", "--cap", 60)

    assert team.do("run")["read"] == len(x_api.billed) == 3

    assert team.texts() == [f"RT @someone: {long}", long + " Again."]
    assert x_api.requests[0].query["max_results"] == "20"


def test_a_cursor_older_than_a_week_is_dropped(team, x_api):
    [old] = fill(x_api, 1, ago=timedelta(days=9))
    fill(x_api, 1)
    team.add("x-search", "--cap", 100)
    source = team.work_once()
    [query] = source.cursor["since"]
    source.cursor = {"since": {query: old["id"]}, "end": old["created_at"], "turns": [{"query": query, "token": "1"}]}
    source.save()

    assert team.do("run")["read"] == 2


def test_archive_search_keeps_to_its_period_and_pace(team, x_api):
    for days in (90, 100, 110):
        x_api.post(f"this is the post from {days} days ago", ago=timedelta(days=days))
    day = (datetime.now(UTC) - timedelta(days=100)).date()
    team.add("x-archive", "--since", day, "--until", day, "--cap", 1000)
    began = time.time()

    team.do("run")
    team.do("run")

    assert team.texts() == ["this is the post from 100 days ago"]
    assert [request.query["max_results"] for request in x_api.asked("/search/all")] == ["500"]
    assert time.time() - began >= 1


def test_a_trial_counts_and_reads_no_post(team, x_api):
    fill(x_api, 12)
    team.add("x-search", "--cap", 100)
    assert "12 posts matched" in team.do("test")["summary"]
    assert not x_api.billed


def test_look_up_restores_a_list_of_ids(team, x_api, tmp_path, waits):
    posts = fill(x_api, 150)
    original = x_api.post("a long story that a retweet would cut short " * 5 + "ends here")
    posts += [x_api.post("", retweets=original), x_api.post("look at this", quotes=x_api.post("not paid for"))]
    x_api.protected.add(posts[0]["id"])
    rows = ["tweet_id,label", *(f"{post['id']},NOT" for post in posts), "12345,OFF"]
    (tmp_path / "ids.csv").write_text("\r\n".join(rows), encoding="utf-16")
    x_api.fail("/2/tweets", None, "cut", Reply({"errors": [{"title": "Internal Error"}]}))
    team.add("x-lookup", "--ids-file", tmp_path / "ids.csv", "--cap", 153)

    report = team.do("run")

    assert (report["state"], report["kept"], report["read"], len(x_api.billed)) == ("done", 151, 152, 152)
    assert set(Post.objects.values_list("key", flat=True)) == {post["id"] for post in posts[1:]}
    assert Post.objects.get(key=posts[-2]["id"]).text.endswith(original["text"])
    command("import", team.slug, tmp_path / "ids.csv", "--label-column", "label")
    assert Post.objects.filter(items__label="NOT", items__is_gold=True).count() == 151


def test_recheck_takes_down_what_is_deleted_protected_or_edited(team, x_api, waits):
    deleted, protected, edited, *standing = fill(x_api, 120)
    team.add("x-search", "--cap", 200)
    team.do("run")
    [from_file] = team.add_posts(1)
    del x_api.posts[deleted["id"]]
    x_api.protected.add(protected["id"])
    x_api.post("second thoughts", edits=edited)
    x_api.fail("/2/tweets", problem(500, "Oops"), Reply({"errors": [{"value": standing[0]["id"], "title": "Busy"}]}))

    assert command("source", "recheck", team.slug, "--estimate") == {"posts": 120, "cost": 0.6}
    result = command("source", "recheck", team.slug)

    assert (result["checked"], result["taken_down"]) == (120, 3)
    assert team.texts() == sorted([from_file.text, *(post["text"] for post in standing)])
    assert command("source", "list", team.slug)["sources"][0]["cost"] == (120 + 118) * 0.005
