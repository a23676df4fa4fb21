import os
import shutil
from pathlib import Path

import pytest
from django.conf import settings
from hypothesis import settings as hypothesis_settings

from tests.support.team import Team
from tiebreak.jobs.models import Job
from tiebreak.jobs.running import run_job

pytest_plugins = ["tests.support.browser", "tests.support.instance"]

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
hypothesis_settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        uses = set(item.fixturenames)
        if "chromium" in uses or item.get_closest_marker("simulation"):
            continue
        if uses & {"db", "transactional_db", "instance"} or item.get_closest_marker("django_db"):
            item.add_marker("database")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """CI has everything that the tests need, so there a skip is a failure."""
    report = yield
    if os.environ.get("TIEBREAK_NO_SKIPS") and report.skipped:
        report.outcome = "failed"
        report.longrepr = f"Skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def own_files():
    """Stored files leave with a test's rows, so that no result depends on which tests came before."""
    yield
    for folder in (settings.MEDIA_ROOT, settings.HOME / "copies"):
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def team(db):
    """An OLID project with a member of each role."""
    return Team()


@pytest.fixture
def work(transactional_db):
    """Call it to do what the workers would: run queued jobs until none is left."""

    def run_all():
        while job := Job.objects.filter(state=Job.State.QUEUED).order_by("pk").first():
            run_job(job.pk)

    return run_all


@pytest.fixture(scope="session")
def corpora():
    folder = Path(__file__).absolute().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public corpora are not in ../shared/data")
    return folder
