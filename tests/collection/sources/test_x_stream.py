import json

import pytest
from django.core.management import CommandError

from tests.support.instance import wait_for
from tests.support.services.x import problem

STREAM = "/search/stream"


def fill(x_api, count):
    return [x_api.post(f"here is the post that we call number {n:03}") for n in range(count)]


def test_the_stream_rides_out_faults_and_touches_only_its_own_rules(team, x_api, waits):
    x_api.add_rule(value="zebra")
    x_api.add_rule(value="okapi", tag="tiebreak-elsewhere-1")
    foreign = dict(x_api.rules)
    a, b, c, d = fill(x_api, 4)
    goodbye = json.dumps({"errors": [{"title": "operational-disconnect"}]}).encode() + b"\r\n"
    x_api.feed += [a, b"\r\n", x_api.post("zebra"), b'{"data": {"id', "cut", a, b, "close", c, goodbye, "close", d]
    busy = problem(429, "ConnectionException", body={"connection_issue": "TooManyConnections"})
    x_api.fail(STREAM, problem(503, "Unavailable"), busy, problem(409, "No rules"))
    team.add("x-stream", "--cap", 100, "--sample", 10)

    with team.streaming():
        wait_for(lambda: team.source().kept == 4)
        [ours] = [rule for key, rule in x_api.rules.items() if key not in foreign]

    assert ours["value"].endswith(") lang:en -is:retweet sample:10")
    assert team.texts() == [post["text"] for post in (a, b, c, d)]
    assert team.source().read == 6
    assert waits == [5, 60, 10, 0, 0.25, 0.5]
    assert x_api.rules == foreign
    wait_for(lambda: not x_api.listening)


def test_the_stream_stops_at_its_cap(team, x_api):
    x_api.feed += fill(x_api, 300)
    team.add("x-stream", "--cap", 270)
    report = team.do("run")
    assert (report["state"], report["read"], report["kept"], x_api.rules) == ("done", 270, 270, {})


def test_the_sampled_stream_brings_retweets_whole_and_follows_edits(team, x_api):
    original = x_api.post("a long story that a retweet would cut short " * 5 + "ends here")
    draft = x_api.post("this is what I thought at first")
    x_api.feed += [x_api.post("", retweets=original), draft, x_api.post("Guten Morgen", "de")]
    team.add("x-sample", "--cap", 100, "--language", "en")

    with team.streaming():
        wait_for(lambda: team.source().read == 4)
        x_api.feed.append(x_api.post("this is what I think now", edits=draft))
        wait_for(lambda: team.source().read == 5)

    retweet, edit = team.texts()
    assert retweet.endswith(original["text"])
    assert (edit, team.source().taken_down, x_api.asked("/rules")) == ("this is what I think now", 1, [])


@pytest.mark.parametrize(("status", "advice"), [(401, "new one"), (402, "no credit"), (403, "Enterprise account")])
def test_a_refused_stream_is_not_retried(team, x_api, status, advice):
    x_api.fail("/sample/stream", *[problem(status, "No")] * 2)
    team.add("x-sample", "--cap", 100)
    for action in ("test", "run"):
        with pytest.raises(CommandError, match=advice):
            team.do(action)
    assert (team.source().state, len(x_api.requests)) == ("failed", 2)


def test_a_trial_checks_the_rules_without_adding_them(team, x_api):
    team.add("x-stream", "--cap", 100, "--query", "lang:en")
    with pytest.raises(CommandError, match="must contain a keyword"):
        team.do("test")
    team.do("change", "--query", "tea lang:en")
    x_api.add_rule(value="zebra")

    assert "other rules (1)" in team.do("test")["summary"]
    assert len(x_api.rules) == 1


def test_a_token_streams_for_one_source_at_a_time(team, x_api):
    for name in ("s", "second"):
        team.add("x-stream", "--cap", 100, name=name)
    with team.streaming(), pytest.raises(CommandError, match="“s” has it"):
        team.do("run", name="second")
