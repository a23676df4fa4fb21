"""A laptop's disk fills up. It is a small one in memory, which only this test's processes can see."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.faults.live import Live
from tests.support.instance import wait_for
from tiebreak.outages import DISK_FULL


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    live = Live(tmp_path_factory.mktemp("laptop"))
    live.home.mkdir()
    as_root = os.geteuid() == 0
    mount = ["sh", "-c", 'mount -t tmpfs -o size=100m disk "$0" && echo mounted && cat', live.home]
    unshare = ["unshare", "--mount", *([] if as_root else ["--map-root-user"])]
    if not shutil.which("unshare"):
        pytest.skip("a small disk needs Linux")
    with subprocess.Popen([*unshare, *mount], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("a small disk needs root, or unprivileged user namespaces")
        user = [] if as_root else ["--user", "--preserve-credentials"]
        live.program[:0] = ["nsenter", f"--target={holder.pid}", "--mount", *user, "--wd=."]
        live.environment["TMPDIR"] = str(live.home)
        live.disk = Path(f"/proc/{holder.pid}/root{live.home}")
        assert shutil.disk_usage(live.disk).total == 100 * 2**20  # never the machine's own
        with live.running():
            yield live


@contextmanager
def filled(live, but=0):
    with (filler := live.disk / "filler").open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(live.disk).free - but)
    try:
        yield
    finally:
        filler.unlink()


def test_votes_are_refused_with_the_reason_until_there_is_room(live):
    with live.voting() as crowd, filled(live, but=500_000):  # which votes soon use up
        assert wait_for(lambda: crowd.refusals) == {DISK_FULL}
        refused = live.attempt("import", "study", live.write_posts("refused", 2000))
        assert (refused.returncode, len(refused.stderr.splitlines())) == (1, 1)
        assert DISK_FULL in refused.stderr
        assert live.run("doctor")["ok"]
    assert crowd.refusals == {DISK_FULL}


def test_an_import_that_runs_out_of_room_is_undone_and_says_why(live):
    live.ending_of(live.start_import("first", 1))  # so that the worker is up
    with live.voting():
        with filled(live, but=3 * 10**6):
            job = live.start_import("large", 5000, padding=1000)
            wait_for(lambda: "This worker waits" in live.log() or live.job(job)["state"] == "failed")
        assert (live.ending_of(job)["error"], live.posts_of("large")) == (DISK_FULL, 0)
        assert live.ending_of(live.start_import("large", 50))["result"]["added"] == 50


@pytest.mark.parametrize(("size", "status", "cause"), [(2 * 10**6, 503, DISK_FULL), (4 * 10**6, 413, "no room")])
def test_an_upload_that_does_not_fit_leaves_nothing_behind(live, size, status, cause):
    with filled(live, but=10**6):
        page = live.manager.post(
            f"{live.url}/p/study/import/", files={"file": ("posts.txt", b"a post\n" * (size // 7))}
        )
        assert (page.status_code, cause in page.text) == (status, True)
        assert not list(live.disk.glob("files/**/posts.txt"))
