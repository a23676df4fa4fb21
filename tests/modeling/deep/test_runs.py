import io
import os
import re
import sqlite3
import sys
import zipfile
from contextlib import closing

import psutil
import pytest
import requests
import yaml
from django.contrib.auth.models import User
from django.core.management import CommandError

from collection.takedown import take_down
from modeling.deep.cache import key_of
from modeling.deep.engine import checkpoints
from modeling.deep.engine.loop import Training
from modeling.deep.runs.folder import work_folder
from modeling.deep.runs.pieces import time_left
from modeling.models import Run
from modeling.runs.predicting import predict
from modeling.runs.starting import plan_run, start_run
from modeling.templatetags.deep import roughly
from tests.support.deep import DEEP, shrunk
from tests.support.learning import posts
from tests.support.team import Team, command
from tiebreak.errors import Refusal
from tiebreak.jobs.lifecycle import cancel_job
from tiebreak.jobs.models import Job
from tiebreak.jobs.running import run_job
from tiebreak.jobs.sweeping import hand_back


@pytest.fixture
def recipe_file(encoder, tmp_path):
    def write(name="transformer", **settings):
        recipe = shrunk(name, encoder)
        recipe["models"].get("transformer", {"settings": {}})["settings"].update(settings)
        (file := tmp_path / f"tiny-{name}.yaml").write_text(yaml.safe_dump(recipe, sort_keys=False))
        return str(file)

    return write


def test_an_admin_sees_an_estimate_then_the_loss_and_time_left(labelled, recipe_file, visit, work, monkeypatch):
    admin = User.objects.create_superuser("admin")
    page = visit(admin, "/admin/modeling/run/add/")
    page.get_by_text("More options").click()
    page.get_by_label("Own recipe").set_input_files(recipe_file())
    page.get_by_role("button", name="Start").click()
    page.get_by_text("Estimating its time").wait_for()
    work()
    page.get_by_role("heading", name=re.compile(r"About \d+ minute")).wait_for()
    page.get_by_text("For 70 training posts on").wait_for()
    assert not Run.objects.exists()
    estimate = page.url
    page.get_by_role("button", name="Start").click()
    page.get_by_text("Waiting for a worker").wait_for()
    assert labelled.client(admin).post(estimate, {"action": "start"}).status_code == 302
    step = Training._step

    def watched(self, train, rows, history):
        if history.step == 10:
            page.get_by_text("Time left: about").wait_for()
            page.get_by_role("img", name="Loss of transformer, all levels").wait_for()
        return step(self, train, rows, history)

    monkeypatch.setattr(Training, "_step", watched)
    work()
    page.get_by_role("link", name="Download the model").wait_for()
    page.get_by_role("heading", name="Loss curves").wait_for()
    assert Run.objects.get().state == "done"


def test_the_download_answers_in_plain_transformers_as_its_card_says(labelled, recipe_file, tmp_path, monkeypatch):
    run = start_run(plan_run(labelled.project, recipe_file(), trusted=True), here=True)
    url = f"{run.get_absolute_url()}model/"
    assert labelled.client(labelled.annotators[0]).get(url).status_code == 403
    assert labelled.client(Team("other").manager).get(url).status_code in (403, 404)
    archive = zipfile.ZipFile(io.BytesIO(labelled.client(labelled.researcher).get(url).getvalue()))
    archive.extractall(tmp_path)
    by_api = labelled.client(labelled.researcher).get(f"/api/v1/projects/study/runs/{run.pk}/model/")
    assert zipfile.ZipFile(io.BytesIO(by_api.getvalue())).namelist() == archive.namelist()
    assert labelled.project.events.filter(detail=f"Exported the model of run {run.pk}.").count() == 2
    [folder] = command("model", labelled.slug, "--run", run.pk, "--out", tmp_path / "model.zip")["folders"]
    card = (tmp_path / folder / "README.md").read_text()
    assert yaml.safe_load(card.split("---")[1])["pipeline_tag"] == "text-classification"
    assert run.snapshot.digest in card
    assert f"| A | 35 | {run.scores[0][1]:.3f} |" in card
    assert str(tmp_path.parent) not in card + "".join(file.read_text() for file in (tmp_path / folder).glob("*.json"))
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python(.*?)```", card, re.DOTALL)[1], names := {})
    text = "@maya darn &amp; rubbish https://example.org"
    theirs = {answer["label"]: answer["score"] for answer in names["classify"]([names["tidy"](text)])[0]}
    assert theirs == pytest.approx(predict(run, [text])[0].probabilities, abs=1e-4)
    assert predict(run, [text] * 60)[0].probabilities == pytest.approx(theirs, abs=0.02)


def test_a_classical_run_has_nothing_to_download(run, labelled, tmp_path):
    assert labelled.client(labelled.manager).get(f"{run.get_absolute_url()}model/").status_code == 404
    with pytest.raises(CommandError, match="no fine-tuned encoder"):
        command("model", labelled.slug, "--run", run.pk, "--out", tmp_path / "model.zip")


def test_only_deep_pieces_go_to_the_deep_queue_and_cancel_ends_them(labelled, recipe_file, work):
    run = start_run(plan_run(labelled.project, recipe_file("stacking"), target="binary", trusted=True))
    run_job(run.job_id)
    queues = {(name, piece.queue) for piece in run.job.pieces.all() for name in piece.arguments["models"]}
    assert {name for name, queue in queues if queue == "training"} == {
        "svm-char",
        "svm-word",
        "svm-vectors",
        "davidson",
    }
    assert sum(queue == "deep" for _, queue in queues) == 8
    cancel_job(run.job)
    work()
    assert Run.objects.get().state == "cancelled"


def test_a_missing_encoder_fails_by_name_before_anything_is_trained(labelled, recipe_file):
    with pytest.raises(CommandError, match="“/no/such/encoder” is no folder here, and could not be downloaded"):
        command("train", labelled.slug, "--recipe", recipe_file(encoder="/no/such/encoder"))
    assert not Job.objects.exclude(parent=None).exists()


def test_without_the_extra_deep_recipes_say_how_to_install_it(team, monkeypatch):
    monkeypatch.setattr("modeling.deep.extra.find_spec", lambda name: None)
    for name in DEEP:
        with pytest.raises(Refusal, match=r"pip install --editable '\.\[deep\]'"):
            plan_run(team.project, name)
    assert plan_run(team.project, "strong")


def test_a_takedown_removes_the_cached_embedding(labelled, encoder):
    recipe = {"models": {"m": {"learner": "svm", "features": [{"kind": "sentences", "encoder": encoder}]}}}
    start_run(plan_run(labelled.project, ("own", recipe), target="binary", trusted=True), here=True)
    post = labelled.project.posts.first()

    def copies():
        for file in work_folder().glob("embeddings/*.sqlite3"):
            with closing(sqlite3.connect(file)) as cache:
                yield from cache.execute("SELECT 1 FROM embedding WHERE key = ?", [key_of(post.text)])

    assert list(copies())
    take_down([post.pk])
    assert not list(copies())


def test_time_left_counts_the_fits_still_to_come():
    def piece(pk, name, posts, state="queued", result=None):
        return Job(pk=pk, state=state, result=result, arguments={"models": [name], "posts": posts})

    pieces = [piece(1, "a", 100, "running", {"steps": 40, "step": 10, "pace": 2}), piece(2, "a", 50)]
    assert time_left(pieces) == (60 + 40, True)
    assert time_left([*pieces, piece(3, "b", 50)]) == (100, False)
    assert list(map(roughly, (5, 600, 9000, 300_000))) == ["1 minute", "10 minutes", "2.5 hours", "3.5 days"]


def test_a_piece_whose_worker_was_killed_resumes(labelled, recipe_file, work, monkeypatch):
    monkeypatch.setattr(checkpoints, "EVERY_S", 0)
    monkeypatch.setattr(checkpoints, "WORK_PER_SAVE", 0)
    run, step = start_run(plan_run(labelled.project, recipe_file(), trusted=True)), Training._step
    with monkeypatch.context() as patch:
        patch.setattr(Training, "_step", lambda *given: sys.exit() if given[-1].step == 9 else step(*given))
        with pytest.raises(SystemExit):
            work()
    hand_back({os.getpid()})
    work()
    assert run.job.pieces.get().log == "Resumed from the checkpoint at step 9 of 30."
    assert Run.objects.get().state == "done"


def test_the_web_process_predicts_without_importing_torch(instance, recipe_file, write_csv):
    instance.run("project", "create", "study")
    instance.run("import", "study", write_csv("posts.csv", ("text", "label"), *posts(90, ("NOT", "OFF/UNT"))))
    instance.run("train", "study", "--recipe", recipe_file("code-mixed-neural"), "--activate")
    instance.run("member", "add", "study", "reader", "--role", "researcher")
    headers = {"Authorization": f"Token {instance.attempt('token', 'reader').stdout.strip()}"}
    instance.start()
    body = {"texts": ["darn rubbish", "lovely morning"]}
    reply = requests.post(f"{instance.url}/api/v1/projects/study/predict/", json=body, headers=headers, timeout=200)
    assert [each["label"] for each in reply.json()["predictions"]] == ["OFF/UNT", "NOT"]
    family = psutil.Process(instance.server.pid).children(recursive=True)
    web = [process for process in family if "granian" in process.cmdline() or process.net_connections("tcp")]
    web = [process for process in web if "worker" not in process.cmdline() and "loky" not in str(process.cmdline())]
    loaded = {part.path for process in web for part in process.memory_maps()}
    assert any("numpy" in path for path in loaded)  # so these are the processes that took the request
    assert not any("libtorch" in path for path in loaded)
