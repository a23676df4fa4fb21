import os
from datetime import timedelta

from django.contrib.auth.models import User
from django.utils import timezone

from tests.support.team import command
from tiebreak.jobs.kinds import QUEUES
from tiebreak.jobs.lifecycle import abandon_job, start_job
from tiebreak.jobs.machine import this_machine
from tiebreak.jobs.models import Job, Process
from tiebreak.jobs.presence import has_worker

NO_SUCH_PID = 2**22 + 1


def running(role, machine="elsewhere", pid=NO_SUCH_PID, silent_s=0):
    heard_at = timezone.now() - timedelta(seconds=silent_s)
    return Process.objects.create(
        role=role, machine=machine, host="host", pid=pid, started_at=heard_at, heard_at=heard_at
    )


def test_the_page_shows_queues_and_failures_and_says_when_no_worker_is_running(team):
    waiting, failed = (start_job("snapshot", team.project, {}) for _ in range(2))
    abandon_job(failed, Job.State.FAILED, "There is <no> gold.")
    client = team.client(User.objects.create(username="admin", is_superuser=True))
    page = client.get("/status/")
    assert "No worker is running, so" in page.text
    assert "There is &lt;no&gt; gold." in page.text
    assert [queue["waiting"] for queue in page.context["queues"] if queue["name"] == "default"] == [1]
    assert "No worker is running" in client.get(waiting.get_absolute_url()).text

    for role in ("scheduler", *QUEUES):
        running(role)
    assert [problem for problem in command("status")["problems"] if "running" in problem] == []
    assert "No worker is running" not in client.get(waiting.get_absolute_url()).text


def test_a_process_is_lost_once_it_is_silent_or_if_it_ran_here_gone(db):
    running("default", silent_s=60)
    running("training", this_machine())
    running("deep", this_machine(), os.getpid())
    running("sources")
    assert [queue for queue in ("default", "training", "deep", "sources") if has_worker(queue)] == ["deep", "sources"]
    running("server")
    assert has_worker("default")
