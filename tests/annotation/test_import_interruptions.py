import signal
import subprocess

import pytest
from django.core.management import CommandError

from annotation.importing import run, tidying
from annotation.models import Item, Round
from annotation.queue import pacing
from annotation.queue.claiming import claim
from collection.models import Post
from tests.support.files import everything, gold, write
from tests.support.instance import wait_for
from tests.support.tallies import assert_tallies_are_true
from tests.support.team import command
from tiebreak.errors import Refusal
from tiebreak.jobs.lifecycle import start_job
from tiebreak.jobs.models import Job
from tiebreak.jobs.running import run_job
from tiebreak.progress import Cancelled

pytestmark = pytest.mark.django_db(transaction=True)

DIFFERING = [{"annotator": "a", "label": "NOT"}, {"annotator": "b", "label": "OFF/UNT"}]


class Killed(BaseException):
    """Nothing catches it, so nothing tidies up."""


@pytest.fixture
def file(team, tmp_path, monkeypatch):
    """It touches posts in every state, a few to a batch."""
    monkeypatch.setattr(pacing, "LONE_WORK", 3)
    team.label("OFF/UNT", "OFF/UNT")
    team.add_posts(2)
    team.queue(1, round=Round.objects.create(project=team.project, name="pilot", yields_gold=False, paused=True))
    command("import", "study", write(tmp_path, "old.csv", "id,text,label\nold,a,OFF\n"))
    rows = [
        {"id": "new", "text": "b", "label": "NOT", "votes": DIFFERING},
        {"id": "open", "text": "c", "votes": DIFFERING},
        {"id": "old", "text": "a", "label": "OFF/TIN", "votes": DIFFERING},
        {"id": "p0", "text": "post number p0", "votes": DIFFERING},
        {"id": "p1", "text": "post number p1", "label": "NOT", "split": "test"},
        {"id": "p2", "text": "post number p2", "votes": DIFFERING},
        {"id": "p3", "text": "post number p3", "label": "NOT"},
    ]
    return write(tmp_path, "posts.jsonl", rows)


def after_writing(monkeypatch, action):
    """Run `action` once all batches are written, but before the import is published."""
    as_result = run.Report.as_result
    monkeypatch.setattr(run.Report, "as_result", lambda report: action() or as_result(report))


def fail(error):
    raise error


def assert_complete(team):
    assert gold(team.project) == {"p0": "OFF/UNT", "old": "OFF/TIN", "new": "NOT", "p1": "NOT", "p3": "NOT"}
    assert {lease.item.post.key for lease in claim(team.project, team.annotators[2], 9)} == {"open", "p2"}
    assert_tallies_are_true()


@pytest.mark.parametrize("error", [Cancelled, KeyboardInterrupt, Refusal("No."), OSError(28, "Disk full")])
def test_a_stopped_import_is_undone(team, file, monkeypatch, error):
    Item.objects.filter(post__key="p3").update(has_siblings=True)  # the one mark that stays, and is harmless
    before = everything()
    after_writing(monkeypatch, lambda: fail(error))
    with pytest.raises(CommandError):
        command("import", "study", file)
    assert everything() == before
    assert_tallies_are_true()


def test_nothing_new_is_drawn_or_handed_out_meanwhile(team, file, monkeypatch):
    def look():
        assert Post.objects.filter(key="open").exists()
        assert not Post.objects.pool(team.project).filter(key__in=["new", "open"]).exists()
        assert claim(team.project, team.annotators[2], 9) == []

    after_writing(monkeypatch, look)
    command("import", "study", file)
    assert_complete(team)


@pytest.mark.parametrize(("owner", "step"), [(run.Report, "as_result"), (tidying, "_release")])
def test_a_worker_killed_before_or_after_publishing(team, file, monkeypatch, owner, step):
    job = start_job("import", team.project, {"files": [str(file)], "options": {}}, foreground=True)
    with monkeypatch.context() as patch:
        patch.setattr(owner, step, lambda *_: fail(Killed))
        with pytest.raises(Killed):
            run_job(job.pk)
    Job.objects.filter(pk=job.pk).update(state=Job.State.QUEUED)
    run_job(job.pk)
    assert_complete(team)


def test_an_import_does_not_wait_for_one_that_nobody_runs(team, file, monkeypatch):
    job = start_job("import", team.project, {"files": [str(file)], "options": {}}, foreground=True)
    with monkeypatch.context() as patch:
        after_writing(patch, lambda: fail(Killed))
        with pytest.raises(Killed):
            run_job(job.pk)
    Job.objects.filter(pk=job.pk).update(state=Job.State.QUEUED)
    assert command("import", "study", file)["added"] == 2
    assert_complete(team)


def test_a_killed_command_is_undone_by_the_next(instance):
    instance.run("project", "create", "study")
    file = write(instance.folder, "posts.jsonl", [{"id": n, "text": f"post {n}", "label": "NOT"} for n in range(200)])
    # It stops after its first batch, so that the kill lands half way.
    code = (
        "import pathlib, time; from django.core.management import call_command\n"
        "from annotation.queue import pacing; pacing.LONE_WORK = 100\n"
        "from annotation.importing.writing import Writer; write = Writer.write\n"
        "Writer.write = lambda *args: (write(*args), pathlib.Path('written').touch(), time.sleep(200))\n"
        f"call_command('import', 'study', {str(file)!r})"
    )
    words = [*instance.program, "shell", "--no-imports", "--command", code]
    with subprocess.Popen(words, env=instance.environment, cwd=instance.folder) as process:
        try:
            wait_for((instance.folder / "written").exists)
        finally:
            process.send_signal(signal.SIGKILL)
    assert instance.run("export", "study", "--out", "gold.jsonl")["rows"] == 0
    assert instance.run("import", "study", file)["added"] == 200
