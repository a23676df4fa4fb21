"""Schedules, restarts, and one run at a time."""

import json
from datetime import timedelta
from unittest.mock import Mock

import psutil
import pytest
from django.core.management import CommandError
from django.utils import timezone

from annotation.jobs.top_up import top_up_queues
from annotation.models import Item
from collection.models import Post, Source
from collection.sources import storing
from collection.sources.control import launch_due, start_source
from tests.support.instance import wait_for
from tiebreak.jobs.lifecycle import cancel_job
from tiebreak.jobs.models import Job
from tiebreak.jobs.sweeping import sweep

WAITING = """
import json, time
from collection.models import Post, Source
from tiebreak.jobs.lifecycle import start_job
def until(condition):
    assert any(condition() or time.sleep(0.1) for _ in range(1000))
"""


def fill(x_api, count, **options):
    return [x_api.post(f"here is the post that we call number {len(x_api.posts)}", **options) for _ in range(count)]


def test_a_schedule_leaves_one_job_however_often_it_runs(team, x_api, work):
    fill(x_api, 3)
    team.add("x-search", "--cap", 100, "--every", 30)
    team.do("start")
    for _ in range(3):
        launch_due()
        launch_due()
        assert Job.objects.filter(state="queued").count() == 1
        work()
        launch_due()
        assert Job.objects.get().state == "done"
        assert team.source().due_at > timezone.now() + timedelta(minutes=28)
        Source.objects.update(due_at=timezone.now())

    team.do("pause")
    launch_due()
    assert (Job.objects.get().state, team.source().kept) == ("done", 3)


def test_a_source_outlives_a_job_that_the_sweep_gives_up_on(team, x_api, work):
    fill(x_api, 3)
    team.add("x-search", "--cap", 100)
    team.do("start")
    long_ago = timezone.now() - timedelta(hours=1)
    Job.objects.update(state="running", interruptions=2, heard_at=long_ago, claim="elsewhere 1 a")
    sweep()
    assert (Job.objects.get().state, team.source().state) == ("failed", "active")

    Source.objects.update(due_at=timezone.now())
    launch_due()
    work()

    assert (Job.objects.get().state, team.source().kept) == ("done", 3)


def test_with_no_server_up_a_started_source_can_still_be_run_or_removed(team, x_api):
    fill(x_api, 3)
    team.add("x-search", "--cap", 100)
    team.do("start")
    assert team.do("run")["kept"] == 3
    team.do("start")
    assert team.do("pause")["state"] == "paused"
    assert team.do("remove") == {"removed": "s"}


def test_one_run_at_a_time_and_a_cancel_pauses(team, jetstream):
    team.add("bluesky")
    with team.streaming() as job:
        wait_for(lambda: jetstream.queries)
        assert start_source(team.source()) is None
        launch_due()
        for action, advice in (("run", "running already"), ("remove", "Pause")):
            with pytest.raises(CommandError, match=advice):
                team.do(action)
        cancel_job(job)
        wait_for(lambda: team.source().state == "paused")
    assert (len(jetstream.queries), Job.objects.get().state) == (1, "cancelled")


def test_a_worker_that_was_given_up_for_dead_stores_nothing(team, jetstream, monkeypatch):
    monkeypatch.setattr("tiebreak.jobs.running.HEARTBEAT_S", 60)
    team.add("bluesky")
    with team.streaming():
        wait_for(lambda: jetstream.queries)
        Job.objects.update(claim="elsewhere 1 a")
        jetstream.post("this is for the new worker to store")
        wait_for(lambda: not team.thread.is_alive())
    assert (team.texts(), team.source().cursor) == ([], {})


def test_the_cursor_and_the_posts_are_saved_together(team, x_api, monkeypatch):
    fill(x_api, 30)
    team.add("x-search", "--cap", 30)
    with monkeypatch.context() as patch:
        patch.setattr(storing, "_count_intake", Mock(side_effect=OSError("The disk is full")))
        source = team.work_once()
    assert (source.job.state, source.state, source.read, team.texts()) == ("failed", "active", 0, [])

    Source.objects.update(due_at=None)
    assert (team.do("run")["kept"], len(x_api.billed)) == (30, 30)


def test_a_changed_setting_reaches_a_running_source(team, jetstream, work):
    team.add("bluesky")
    with team.streaming():
        wait_for(lambda: jetstream.queries)
        team.do("change", "--cap", 2)
        wait_for(lambda: not team.source().running)
        for number in range(5):
            jetstream.post(f"this is the post with the number {number}")
        jetstream.sent = 0
        launch_due()
        work()
    assert (team.source().state, team.source().kept) == ("done", 2)


def test_the_queue_is_topped_up_from_the_source_when_it_runs_low(team, x_api, work):
    team.add_posts(20)
    fill(x_api, 8)
    team.add("x-search", "--cap", 100, "--top-up", "random", "--top-up-size", 5, "--top-up-below", 2)
    team.do("run")

    def top_up():
        top_up_queues()
        top_up_queues()
        work()
        return Item.objects.count()

    assert [top_up(), top_up()] == [5, 5]
    for expected in (8, 8):
        for _ in range(Item.objects.filter(state="open").count()):
            for user in team.annotators[:2]:
                team.vote(user, "NOT")
        assert top_up() == expected
    assert set(Post.objects.filter(items__isnull=False).values_list("origin", flat=True)) == {team.source().origin_id}
    assert (team.project.samples.count(), Job.objects.filter(kind="sample").count()) == (2, 1)


def test_a_killed_worker_resumes_exactly(jetstream, x_api, instance):
    """Under `serve`, with a stream and a search in mid-flight on one worker, while another job runs beside them."""
    expected = [jetstream.post(f"this is the post with the number {number}") for number in range(300)]
    expected += [post["id"] for post in fill(x_api, 400)][150:]
    x_api.fail("/search/recent", None, "hang")
    instance.python(
        "from django.core.management import call_command as do\n"
        "do('project', 'create', 'study')\n"
        "do('source', 'add', 'study', 'sky', '--cap', '900')\n"
        "do('source', 'add', 'study', 'x', '--kind', 'x-search', '--cap', '250')\n"
        "do('source', 'start', 'study', 'sky'); do('source', 'start', 'study', 'x')"
    )
    instance.start()
    wait_for(lambda: jetstream.sent == 300 and len(x_api.requests) == 2)
    instance.python(
        WAITING + "until(lambda: Source.objects.get(name='sky').kept == 300)\n"
        "job = start_job('sample', Source.objects.first().project, {'random': 5})\n"
        "until(lambda: job.refresh_from_db() or job.state == 'done')"
    )

    [worker] = [child for child in psutil.Process(instance.server.pid).children() if "sources" in child.cmdline()]
    expected += [jetstream.post(f"this one comes at about the time of the kill {number}") for number in range(300)]
    wait_for(lambda: jetstream.sent > 300)
    worker.kill()
    expected += [jetstream.post(f"and this one comes while nobody is listening {number}") for number in range(300)]

    wait_for(lambda: len(jetstream.queries) == 2 and len(x_api.requests) == 4)
    stored = instance.python(
        WAITING + "until(lambda: not Source.objects.exclude(state='done').exists())\n"
        "print(json.dumps([list(Post.objects.values_list('key', flat=True)), "
        "list(Source.objects.order_by('name').values_list('read', 'kept'))]))"
    )
    keys, counts = json.loads(stored)
    assert sorted(keys) == sorted(expected)
    assert (counts, len(x_api.billed)) == ([[900, 900], [250, 250]], 250)
