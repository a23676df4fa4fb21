from collection.models import Removal
from collection.takedown_requests import Request, request_takedown
from tests.faults.killing import covers
from tests.support.team import Team, command
from tiebreak.files import stored_names
from tiebreak.jobs.models import Job
from tiebreak.jobs.sweeping import sweep
from tiebreak.projects.archiving import delete_project
from tiebreak.projects.models import Project


@covers("scrub")
def test_a_takedown_is_finished_and_counted_once(team, work_with_kills, monkeypatch):
    monkeypatch.setattr("collection.takedown_requests.WITHOUT_WAITING", 1)
    keys = [team.label("NOT", "NOT").post.key for _ in range(2)]
    takedown = request_takedown(team.project, Request(keys))

    work_with_kills()

    takedown.refresh_from_db()
    assert (takedown.count, set(team.project.posts.values_list("text", flat=True))) == (2, {""})
    assert list(Removal.objects.values_list("state", flat=True)) == [Removal.State.GONE] * 2


@covers("delete-project")
def test_a_deletion_goes_on_from_wherever_it_was_killed(team, transactional_db, doomed_worker, monkeypatch):
    """Its job's row goes with the project, so `work_with_kills` would find none to look at."""
    monkeypatch.setattr("tiebreak.jobs.lifecycle.MOST_INTERRUPTIONS", 1000)
    monkeypatch.setattr("tiebreak.jobs.lifecycle._send", lambda *_: None)
    kept = Team("kept").label("NOT", "NOT")
    team.label("NOT", "NOT")
    command("snapshot", "study")
    file, job, kills = team.project.snapshots.get().file.name, delete_project(team.project, "study"), 0

    while Job.objects.filter(pk=job.pk).exists():
        doomed_worker(job, 3)
        sweep()
        kills += 1
        assert kills < 50

    assert kills > 3
    assert (Project.objects.get().slug, kept.votes.count()) == ("kept", 2)
    assert file not in stored_names()
