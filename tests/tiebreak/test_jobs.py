import errno
import threading
import time
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from tests.support.files import write
from tests.support.instance import wait_for
from tiebreak.errors import Refusal
from tiebreak.jobs.kinds import FanOut, job_kind
from tiebreak.jobs.lifecycle import MOST_INTERRUPTIONS, cancel_job, start_job
from tiebreak.jobs.models import Job
from tiebreak.jobs.running import run_here, run_job
from tiebreak.jobs.sweeping import Patrol, sweep
from tiebreak.outages import DISK_FULL

pytestmark = pytest.mark.django_db(transaction=True)

calls = []


@job_kind("test-square", "Square", undo=lambda job: calls.append("undone"))
def square(job, progress):
    number = job.arguments["number"]
    calls.append(number)
    if number < 0:
        raise Refusal("No negative numbers.")
    if number == 13:
        raise ValueError("a post's text")
    if number == errno.ENOSPC:
        raise OSError(number, "No space left on device")
    return {"square": number**2}


@job_kind("test-sum", "Sum of squares")
def sum_of_squares(job, progress):
    if job.stage == 0:
        return FanOut("test-square", [{"number": number} for number in job.arguments["numbers"]])
    return {"sum": sum(piece.result["square"] for piece in job.pieces.filter(state="done"))}


@job_kind("test-endless", "Endless", undo=lambda job: calls.append("undone"))
def endless(job, progress):
    progress.step("Counting", 10_000)
    progress.log("begun")
    for _ in range(10_000):
        time.sleep(0.005)
        progress.advance()
    return {}


@pytest.fixture(autouse=True)
def no_calls_yet():
    calls.clear()


def in_threads(*job_ids):
    gate = threading.Barrier(len(job_ids))

    def deliver(job_id):
        gate.wait()
        run_job(job_id)
        connection.close()

    threads = [threading.Thread(target=deliver, args=[job_id]) for job_id in job_ids]
    for thread in threads:
        thread.start()
    return threads


def fresh(job):
    return Job.objects.get(pk=job.pk)


def test_a_job_delivered_many_times_at_once_runs_once(team):
    job = start_job("test-square", team.project, {"number": 3})
    for thread in in_threads(*[job.pk] * 6):
        thread.join()
    assert calls == [3]
    assert (fresh(job).state, fresh(job).result) == ("done", {"square": 9})


def test_a_failure_is_undone_and_explained_without_the_exceptions_text(team, work):
    refused, broken = (start_job("test-square", team.project, {"number": number}) for number in (-1, 13))
    work()
    assert (fresh(refused).state, fresh(refused).error) == ("failed", "No negative numbers.")
    assert "ValueError" in fresh(broken).error
    assert "post's text" not in fresh(broken).error
    assert calls == [-1, "undone", 13, "undone"]


def test_the_last_piece_resumes_its_parent_even_if_pieces_fail_or_end_together(team, work):
    job = start_job("test-sum", team.project, {"numbers": [1, 2, -1, 3]})
    run_job(job.pk)
    assert fresh(job).state == "waiting"
    for thread in in_threads(*job.pieces.values_list("pk", flat=True)):
        thread.join()
    assert (fresh(job).state, fresh(job).done) == ("queued", 4)
    work()
    assert fresh(job).result == {"sum": 14}


def test_a_command_runs_the_pieces_itself(team):
    assert run_here("test-sum", team.project, {"numbers": [3, 4]}) == {"sum": 25}
    assert run_here("test-sum", team.project, {"numbers": []}) == {"sum": 0}
    with pytest.raises(Refusal, match="negative"):
        run_here("test-square", team.project, {"number": -2})


def test_a_running_job_shows_progress_and_can_be_cancelled_from_its_page(team):
    job = start_job("test-endless", team.project, {}, team.manager)
    [thread] = in_threads(job.pk)
    wait_for(lambda: fresh(job).done)
    url = job.get_absolute_url()
    assert "of 10,000" in team.client(team.researcher).get(url).text
    assert team.client(team.researcher).post(f"{url}cancel/").status_code == 403
    team.client(team.manager).post(f"{url}cancel/")
    thread.join()
    assert (fresh(job).state, fresh(job).log, calls) == ("cancelled", "begun", ["undone"])


def test_cancelling_a_parent_cancels_its_pieces(team, work):
    job = start_job("test-sum", team.project, {"numbers": [1, 2]})
    run_job(job.pk)
    cancel_job(job)
    work()
    assert set(Job.objects.values_list("state", flat=True)) == {"cancelled"}
    assert calls == ["undone", "undone"]


def test_the_sweep_requeues_a_silent_job_but_not_for_ever(team):
    job = start_job("test-square", team.project, {"number": 2})
    Job.objects.update(state="running", claim="another-host 1 a", heard_at=timezone.now())
    sweep()
    assert fresh(job).state == "running"
    states = []
    for _ in range(MOST_INTERRUPTIONS):
        Job.objects.update(state="running", claim="another-host 1 a", heard_at=timezone.now() - timedelta(minutes=5))
        sweep()
        states.append(fresh(job).state)
    assert states == ["queued", "queued", "failed"]


def test_an_interrupted_command_is_undone_and_not_handed_to_a_worker(team):
    job = start_job("test-square", team.project, {"number": 2}, foreground=True)
    Job.objects.update(state="running", claim="another-host 1 a", heard_at=timezone.now() - timedelta(minutes=5))
    sweep()
    assert (fresh(job).state, calls) == ("failed", ["undone"])


def test_a_command_on_another_machine_lives_while_any_of_its_jobs_is_heard(team):
    parent = start_job("test-sum", team.project, {"numbers": [1, 2]}, foreground=True)
    run_job(parent.pk)
    Job.objects.update(claim="another-host 1 a", heard_at=timezone.now() - timedelta(minutes=5))
    first = Job.objects.filter(pk=parent.pieces.earliest("pk").pk)
    first.update(state="done", heard_at=timezone.now())
    sweep()
    assert not Job.objects.filter(state="failed").exists()
    first.update(heard_at=timezone.now() - timedelta(minutes=5))
    sweep()
    assert sorted(Job.objects.values_list("state", flat=True)) == ["done", "failed", "failed"]


def test_after_its_own_absence_the_scheduler_gives_silent_jobs_time(team):
    job, patrol = start_job("test-square", team.project, {"number": 2}), Patrol()
    Job.objects.update(state="running", claim="another-host 1 a", heard_at=timezone.now() - timedelta(minutes=5))
    patrol.swept_at -= 300
    patrol.sweep()
    patrol.sweep()
    assert fresh(job).state == "running"
    patrol.forgiving_until -= 300
    patrol.sweep()
    assert fresh(job).state == "queued"


def test_a_piece_that_finds_the_disk_full_fails_the_whole_job(team, work):
    job = start_job("test-sum", team.project, {"numbers": [1, errno.ENOSPC]})
    work()
    assert (fresh(job).state, fresh(job).error) == ("failed", DISK_FULL)


def test_commands_that_run_a_job_load_no_routes(instance):
    file = write(instance.folder, "posts.csv", "id,text,label\n1,one,NOT\n2,two,\n")
    commands = [("project", "create", "s"), ("import", "s", str(file)), ("sample", "s", "--all"), ("snapshot", "s")]
    code = f"import sys, django.core.management as m; [m.call_command(*c) for c in {commands}]; print(*sys.modules)"
    assert "tiebreak.urls" not in instance.python(code).split()


def test_a_jobs_page_goes_on_watching_after_the_server_was_away(team, visit, work):
    job = start_job("test-square", team.project, {"number": 2})
    page = visit(team.manager, job.get_absolute_url())
    faults = [lambda route: route.abort(), lambda route: route.fulfill(status=503)]
    page.route("**/jobs/*/", lambda route: faults.pop()(route) if faults else route.continue_())
    wait_for(lambda: page.wait_for_timeout(50) or not faults)
    work()
    page.get_by_text("Done", exact=True).wait_for()


def test_the_list_of_jobs_leaves_out_routine_work_unless_it_failed(team):
    for state in ("done", "failed"):
        team.project.jobs.create(kind="figures", state=state, heard_at=timezone.now())
    page = team.client(team.researcher).get("/p/study/jobs/").context["page"]
    assert [job.state for job in page] == ["failed"]
