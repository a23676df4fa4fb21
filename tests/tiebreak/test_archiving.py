from collections import Counter

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from annotation.importing.uploads import save_upload
from collection.models import Source
from collection.takedown_requests import Request, request_takedown
from tests.support.furnished import furnish
from tests.support.team import Team, command
from tiebreak.files import stored_names
from tiebreak.jobs.lifecycle import cancel_job, start_job
from tiebreak.jobs.running import run_job
from tiebreak.projects.archiving import delete_project
from tiebreak.projects.jobs import deleting
from tiebreak.projects.models import Event, Project


def test_an_archived_project_is_read_only_and_out_of_the_way_until_it_is_opened_again(team, tmp_path):
    team.label("NOT", "NOT")
    origin = team.project.origins.create(name="stream")
    source = Source.objects.create(project=team.project, origin=origin, name="stream", kind="bluesky", state="active")
    manager, annotator = team.client(team.manager), team.client(team.annotators[0])
    job = start_job("snapshot", team.project, {})
    assert "has not ended" in manager.post("/p/study/archive/", {"archive": 1}, follow=True).text
    cancel_job(job)

    manager.post("/p/study/archive/", {"archive": 1})

    source.refresh_from_db()
    assert source.state == "paused"
    assert "/p/study/" not in annotator.get("/").text
    assert "archived" in annotator.get("/p/study/label/").text
    assert "/p/study/" in manager.get("/").text.partition("Archived projects")[2]
    with pytest.raises(CommandError, match="study is archived"):
        command("sample", "study", "--all")
    assert command("export", "study", "--out", tmp_path / "gold.jsonl")["rows"] == 1
    assert command("agreement", "study")["levels"]
    assert command("takedown", "study", "--id", "p0")["posts"] == 1

    command("project", "unarchive", "study")
    assert annotator.get("/p/study/label/", follow=True).status_code == 200


def rows_and_files():
    kept = ("auth", "sessions", "contenttypes")
    models = [model for model in apps.get_models(include_auto_created=True) if model._meta.app_label not in kept]
    counts = Counter({model._meta.label: model._base_manager.count() for model in models if model is not Event})
    return +counts, set(stored_names())


def test_deleting_asks_for_the_name_and_removes_all_of_this_project_alone(team, work, tmp_path, settings, monkeypatch):
    settings.MEDIA_ROOT = tmp_path / "files"
    monkeypatch.setattr("annotation.queue.pacing.batch_work", lambda: 25)
    team.label("NOT", "NOT")
    command("snapshot", "study")
    save_upload(team.project, SimpleUploadedFile("kept.csv", b"text\nhello\n"), [])
    before = rows_and_files()
    doomed = furnish(Team("doomed"), tmp_path)
    doomed.round.people.add(doomed.manager)
    request_takedown(doomed.project, Request([doomed.dispute.post.key]))
    save_upload(doomed.project, SimpleUploadedFile("waiting.csv", b"text\nhello\n"), [])
    manager = doomed.client(doomed.manager)

    assert "Nothing was deleted" in manager.post("/p/doomed/archive/", {"delete": 1, "name": "study"}, follow=True).text
    manager.post("/p/doomed/archive/", {"delete": 1, "name": "doomed"})
    assert manager.get("/p/doomed/overview/").status_code == 404
    run_job(doomed.project.jobs.latest("pk").pk)  # ahead of the jobs that wait, which it must stop

    assert rows_and_files() == before
    assert User.objects.filter(pk=doomed.manager.pk).exists()
    last = command("audit", "doomed")["events"][-1]
    assert (last["who"], last["action"]) == ("doomed-manager", "delete")


def test_the_command_deletes_only_when_given_the_name(team):
    for words in ([], ["--confirm", "yes"]):
        with pytest.raises(CommandError, match="Nothing was deleted"):
            command("project", "delete", "study", *words)
    assert Project.objects.get().archived_at is None
    command("project", "delete", "study", "--confirm", "study")
    assert not Project.objects.exists()


def test_a_deletion_that_broke_off_goes_on_unaided(team, work):
    team.label("NOT", "NOT")
    delete_project(team.project, "study").delete()
    deleting.resume_deletions()
    deleting.resume_deletions()
    assert team.project.jobs.count() == 1
    work()
    assert not Project.objects.exists()
