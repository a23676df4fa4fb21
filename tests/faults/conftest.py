import json
import os
import subprocess
import sys
from itertools import count

import pytest
from django.conf import settings
from django.db import connection

from annotation.doctor.checks import examine
from tiebreak.jobs.models import Job
from tiebreak.jobs.sweeping import sweep
from tiebreak.projects.models import Event


@pytest.fixture(scope="session")
def doomed_worker():
    """Call it with a job, and how many commits its process may make. It says where that process ended."""
    words = [sys.executable, "-m", "tests.faults.doomed_worker"]
    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # a fork inherits no threads
    environment = os.environ | one_thread | {"DJANGO_SETTINGS_MODULE": "tiebreak.settings"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, cwd=settings.ASSETS, env=environment, **pipes) as forker:

        def run(job, commits=None):
            database = {name: connection.settings_dict[name] for name in ("NAME", "OPTIONS")}
            order = {"job": job.pk, "commits": commits, "database": database, "environment": os.environ | one_thread}
            print(json.dumps(order, default=str), file=forker.stdin, flush=True)
            return forker.stdout.readline().strip()

        yield run


@pytest.fixture
def work_with_kills(transactional_db, doomed_worker, request, monkeypatch):
    """As `work`, but the first job of each kind that the test covers is killed again and again: after one commit,
    after two and so on, and last when all is done but not on record. Each time the sweep must bring it back."""
    monkeypatch.setattr("tiebreak.jobs.lifecycle.MOST_INTERRUPTIONS", 1000)
    monkeypatch.setattr("tiebreak.jobs.lifecycle._send", lambda *_: None)
    killed = set()

    def kill_again_and_again(job):
        for commits in count(1):
            ending = doomed_worker(job, commits)
            assert ending in ("midway", "at the end")
            sweep()
            job.refresh_from_db()
            assert (job.state, job.interruptions > 0) == ("queued", True)
            if ending == "at the end":
                return

    def run_all():
        earlier = list(Event.objects.values_list("pk", flat=True))
        while job := Job.objects.filter(state=Job.State.QUEUED).order_by("pk").first():
            if job.kind in request.function.kinds and (job.kind, job.stage) not in killed:
                killed.add((job.kind, job.stage))
                kill_again_and_again(job)
            assert doomed_worker(job) == "finished"
        assert list(Job.objects.exclude(state=Job.State.DONE).values_list("kind", "state", "error")) == []
        assert [check for check in examine()["checks"] if check["faults"]] == []
        events = list(Event.objects.exclude(pk__in=earlier).values_list("action", "detail"))
        assert len(events) == len(set(events))

    yield run_all
    assert {kind for kind, _ in killed} == set(request.function.kinds)
