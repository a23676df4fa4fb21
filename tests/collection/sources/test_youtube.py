from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest
from django.core.management import CommandError

from collection.models import Post, Source
from tests.support.services.base import Reply
from tests.support.services.youtube import error

THREADS = "/commentThreads"
VIDEO, OTHER, CLOSED, UNKNOWN = (letter * 11 for letter in "abcd")


def fill(tube, count, video=VIDEO, **options):
    return [tube.comment(video, f"semma padam {n} <3", **options) for n in range(count)]


def keys():
    return set(Post.objects.filter(taken_down_at=None).values_list("key", flat=True))


def test_every_comment_and_reply_arrives_despite_faults(team, tube, waits):
    threads = fill(tube, 130)
    fill(tube, 3, parent=threads[0])
    fill(tube, 120, parent=threads[-1])
    fill(tube, 2, OTHER)
    tube.switched_off.add(CLOSED)
    empty = Reply({"items": [], "nextPageToken": threads[-1]})
    faults = ("cut", error(500, "backendError"), Reply({"error": {}}), error(429, "rateLimitExceeded"))
    tube.fail(THREADS, empty, None, *faults, error(400, "invalidPageToken"))
    team.add("youtube", "--videos", f"https://youtu.be/{VIDEO}?t=1\n{CLOSED}, {UNKNOWN} youtube.com/watch?v={OTHER}")

    source = team.work_once()

    assert (source.state, keys(), waits) == ("done", tube.comments.keys(), [0, 5, 10, 60])
    assert Post.objects.get(key=threads[0]).text == "semma padam 0 <3"
    assert Post.objects.filter(metadata__video=VIDEO, metadata__parent=threads[0]).count() == 3
    assert f"{CLOSED} was skipped: its comments are switched off" in source.job.log


def test_later_runs_read_only_new_threads_but_all_once_a_day(team, tube, monkeypatch):
    threads = fill(tube, 250, ago=timedelta(days=2))
    team.add("youtube", "--videos", VIDEO)
    team.do("run")
    new, late_reply = fill(tube, 1), fill(tube, 1, parent=threads[0])

    team.do("run")
    assert (len(tube.requests), keys()) == (4, {*threads, *new})

    monkeypatch.setattr("collection.sources.youtube.WHOLE_PASS_S", 0)
    team.do("run")
    assert keys() == {*threads, *new, *late_reply}


def test_a_spent_quota_stops_it_until_the_reset(team, tube):
    fill(tube, 2, OTHER)
    fill(tube, 150)
    tube.fail(THREADS, None, None, error(403, "quotaExceeded"))
    team.add("youtube", "--videos", f"{OTHER} {VIDEO}")

    source = team.work_once()

    assert (source.state, source.running, source.kept) == ("active", False, 102)
    assert "quota is spent" in source.error
    assert f"{source.due_at.astimezone(ZoneInfo('America/Los_Angeles')):%H:%M}" == "00:01"
    Source.objects.update(due_at=None)
    assert (team.work_once().read, len(tube.requests)) == (152, 4)


@pytest.mark.parametrize("reply", [None, error(401, "authError"), error(402, ""), error(403, "accessNotConfigured")])
def test_a_bad_key_stops_it_and_is_not_repeated(team, tube, reply):
    tube.fail(THREADS, reply)
    team.add("youtube", "--videos", VIDEO, key="AIza-mistyped")
    with pytest.raises(CommandError, match="Enter a key") as refusal:
        team.do("run")
    assert "mistyped" not in str(refusal.value)
    assert (team.source().state, len(tube.requests)) == ("failed", 1)


def test_recheck_takes_down_deleted_comments(team, tube):
    gone, *standing = fill(tube, 60)
    team.add("youtube", "--videos", VIDEO)
    team.do("run")
    del tube.comments[gone]
    assert team.do("recheck")["taken_down"] == 1
    assert keys() == set(standing)
