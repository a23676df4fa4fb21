"""A team's Tiebreak loses one of its processes while people vote and a file is being imported."""

import subprocess
from contextlib import contextmanager

import psycopg
import pytest
from redis import Redis as RedisClient

from tests.faults.live import Live
from tests.support.instance import wait_for
from tests.support.servers import Postgres, Redis, is_gone
from tiebreak.outages import DISK_FULL, NO_DATABASE


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    with Postgres() as postgres, Redis() as redis:
        live = Live(tmp_path_factory.mktemp("team"), postgres.new_database(), redis.url)
        live.postgres, live.redis = postgres, redis
        with live.running():
            yield live


def database(live):
    return psycopg.connect(live.environment["DATABASE_URL"], autocommit=True)


@contextmanager
def import_held_half_way(live, name):
    """A lock that votes do not need stops it at its first post."""
    with database(live) as holder:
        holder.execute("BEGIN; LOCK collection_post IN SHARE MODE")
        job = live.start_import(name, 50)
        blocked = "SELECT 1 FROM pg_locks WHERE relation = 'collection_post'::regclass AND NOT granted"
        wait_for(lambda: holder.execute(blocked).fetchone())
        yield job
        holder.close()


def assert_imported_once(live, job, name):
    ending = live.ending_of(job)
    assert (ending["state"], ending["error"]) == ("done", "")
    assert (ending["result"]["added"], ending["result"]["known"], live.posts_of(name)) == (50, 0, 50)
    return ending


def test_the_web_server_is_killed(live):
    with live.voting() as crowd:
        for victim in (-1, 0):  # one that answers requests, and then their parent
            processes = live.web_processes()
            processes[victim].kill()
            wait_for(lambda: all(map(is_gone, processes)))  # noqa: B023
            crowd.goes_on()
        assert crowd.refusals <= {"no answer"}


def test_a_worker_is_killed(live):
    with live.voting() as crowd:
        with import_held_half_way(live, "worker") as job:
            live.worker("default").kill()
        assert assert_imported_once(live, job, "worker")["interruptions"]
        assert not crowd.refusals


def test_a_job_is_delivered_again_while_it_runs(live):
    with live.voting(), import_held_half_way(live, "twice") as job, RedisClient.from_url(live.redis.url) as broker:
        claim = live.job(job)["claim"]
        with subprocess.Popen([*live.program, "worker", "default"], env=live.environment) as second:
            try:
                live.ask(f"[_send({job}, 'default') for _ in range(5)]")  # more than two workers fetch ahead
                wait_for(lambda: not broker.llen("default"))
            finally:
                second.kill()
        assert live.job(job)["claim"] == claim
    assert assert_imported_once(live, job, "twice")["claim"] == claim


def test_redis_is_killed(live):
    with live.voting() as crowd:
        with import_held_half_way(live, "running") as running:
            lost = live.start_import("lost", 50)
            live.redis.kill()
        try:
            unsent = live.start_import("unsent", 50)
            crowd.goes_on()
            assert_imported_once(live, running, "running")
        finally:
            live.redis.start()
        assert_imported_once(live, lost, "lost")
        assert_imported_once(live, unsent, "unsent")
        assert not crowd.refusals


def test_postgresql_is_killed(live):
    with live.voting() as crowd:
        with import_held_half_way(live, "database") as job:
            live.postgres.kill()
        try:
            wait_for(lambda: crowd.refusals)
            for path in ("/healthz", "/p/study/"):
                page = live.manager.get(live.url + path)
                assert (page.status_code, NO_DATABASE in page.text) == (503, True)
            refused = live.attempt("doctor")
            assert (refused.returncode, len(refused.stderr.splitlines())) == (1, 1)
        finally:
            live.postgres.start()
        assert assert_imported_once(live, job, "database")["interruptions"]
        assert crowd.refusals == {NO_DATABASE}


def test_postgresql_says_that_its_disk_is_full(live):
    """Only its answer is staged. A disk that is really full is tested on SQLite."""
    with live.voting() as crowd, database(live) as admin:
        admin.execute(
            "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';"
            "CREATE TRIGGER no_room BEFORE INSERT ON annotation_tally EXECUTE FUNCTION no_room()"
        )
        try:
            assert wait_for(lambda: crowd.refusals) == {DISK_FULL}
        finally:
            admin.execute("DROP FUNCTION no_room CASCADE")
