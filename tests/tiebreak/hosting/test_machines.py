"""Machines that share only PostgreSQL, Redis and a bucket."""

import csv
import re
import signal
from contextlib import closing

import psycopg
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.importing.uploads import discard_old_uploads, save_upload, uploaded_files
from modeling.deep.cache import EmbeddingCache
from modeling.deep.runs.folder import work_folder
from modeling.jobs.caches import empty_embeddings
from tests.support.instance import wait_for
from tests.support.learning import posts
from tests.support.machines import Background, machine, refusal
from tests.support.servers import Redis
from tests.support.team import command
from tiebreak.files import discard_stale_copies, stored_names
from tiebreak.hosting.environment import bucket_options
from tiebreak.jobs.lifecycle import start_job
from tiebreak.jobs.models import Job

KEY = "k" * 50
START_RUN = """
from annotation.projects import create_project; from annotation.schemes.loading import preset
from modeling.runs.starting import plan_run, start_run; from tests.support.team import command
project = create_project("study", *preset("olid"))
command("import", "study", "posts.csv", "--label-column", "label")
start_run(plan_run(project, "quick", folds=2), activate=True)
"""
SLOW_WORKER = """
import time; from django.core.management import call_command
from tiebreak.jobs.kinds import job_kind; from tiebreak.jobs.lifecycle import start_job
from tiebreak.projects.models import Project
job_kind("nap", "Nap")(lambda job, progress, sleep=time.sleep: print("Napping", flush=True) or sleep(600))
start_job("nap", Project.objects.get(), {})
call_command("worker", "default")
"""


def ask(url, query):
    with psycopg.connect(url) as database:
        return [row[0] for row in database.execute(query)]


def test_two_workers_that_share_no_folder_train_one_run(tmp_path, own_postgres, bucket_url):
    database = own_postgres.new_database()
    with Redis() as redis, Background() as background:
        shared = {"TIEBREAK_SECRET_KEY": KEY, "TIEBREAK_STORAGE": bucket_url, "TIEBREAK_LOG_LEVEL": "info"}
        desk, *others = [machine(tmp_path / name, database, redis.url, **shared) for name in ("desk", "one", "two")]
        workers = [background.start(each, [*each.program, "worker", "training"]) for each in others]  # both migrate
        wait_for(lambda: all("Started as" in worker.log.read_text() for worker in workers), 300)
        with (desk.folder / "posts.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *posts(180)])
        desk.python(START_RUN)
        wait_for(lambda: re.search(r"\(train\) is (done|failed)", "".join(w.log.read_text() for w in workers)), 300)
        assert ask(database, "SELECT DISTINCT state || error FROM jobs_job") == ["done"]
        assert all("(train-piece) is done" in worker.log.read_text() for worker in workers)
        assert [path for each in (desk, *others) for path in each.home.glob("files/**/*") if path.is_file()] == []

        desk.run("predict", "study", "posts.csv", "--out", "said.csv")
        with (desk.folder / "said.csv").open(encoding="utf-8-sig") as file:
            assert [row["label"] for row in csv.DictReader(file)] == [label for _, label in posts(180)]

        # A worker that is told to stop gives its job back, and does not count it against the job.
        napping = background.start(desk, [*desk.program, "shell", "--no-imports", "--command", SLOW_WORKER])
        nap = "SELECT state || interruptions FROM jobs_job WHERE kind = 'nap'"
        wait_for(lambda: "Napping" in napping.log.read_text())
        napping.send_signal(signal.SIGTERM)
        assert (napping.wait(60), ask(database, nap)) == (0, ["queued0"])

        wrong = {
            "TIEBREAK_SECRET_KEY is not set": {"TIEBREAK_SECRET_KEY": ""},
            "TIEBREAK_SECRET_KEY is not the one": {"TIEBREAK_SECRET_KEY": "another" * 8},
            "keeps its files in s3://team/": {"TIEBREAK_STORAGE": ""},
            "needs REDIS_URL": {"REDIS_URL": ""},
        }
        for number, (cause, mistake) in enumerate(wrong.items()):
            stranger = machine(tmp_path / f"wrong{number}", database, redis.url, **shared | mistake)
            assert cause in refusal(stranger, "worker", "training")

        ask(database, "INSERT INTO django_migrations VALUES (DEFAULT, 'jobs', '0999_later', now()) RETURNING id")
        assert [worker.wait(120) for worker in workers] == [0, 0]
        assert "newer Tiebreak" in workers[0].log.read_text()


def test_an_upload_reaches_a_worker_through_the_bucket_and_leaves_no_copy(team, work, bucket, settings):
    client = team.client(team.manager)
    file = SimpleUploadedFile("نظرات.csv", b"id,text\n1,Lovely weather\n2,\n")
    url = client.post("/p/study/import/", {"file": file}).url
    preview = client.get(url).context["preview"]
    [copy] = settings.HOME.glob("copies/**/*.csv")
    copy.unlink()  # the worker is elsewhere
    guessed = {name: value for name, value in preview.columns.data.items() if value}
    report = client.post(url, guessed | {"shape": preview.shape, "start": ""}).url
    work()
    assert list(team.project.posts.values_list("text", flat=True)) == ["Lovely weather"]
    assert b"".join(client.get(f"{report}rejected.csv").streaming_content).count(b"\n") == 2
    assert (stored_names("uploads"), copy.exists()) == ([], False)


def test_a_command_gives_a_local_path_to_its_rejected_rows(team, transactional_db, bucket, tmp_path):
    (tmp_path / "posts.csv").write_text("id,text\n1,Lovely weather\n2,\n")
    with open(command("import", "study", tmp_path / "posts.csv")["rejected_file"]) as file:  # noqa: PTH123
        assert len(file.readlines()) == 2


def test_old_uploads_go_from_the_bucket_and_then_from_each_machine(team, bucket, monkeypatch):
    [copy] = uploaded_files(team.project, save_upload(team.project, SimpleUploadedFile("a.csv", b"text\nhello\n"), []))
    discard_stale_copies()
    assert copy.exists()
    monkeypatch.setattr("annotation.importing.uploads.KEPT_S", -60)
    discard_old_uploads()
    assert stored_names("uploads") == []
    copy.parent.mkdir(parents=True)
    copy.touch()  # as on a machine that did not do the deleting
    discard_stale_copies()
    assert not copy.exists()


def test_a_bucket_behaves_as_a_folder_does(bucket, settings):
    first, second = (default_storage.save("a/b.jsonl.gz", ContentFile(content)) for content in (b"1", b"2"))
    assert [default_storage.open(name).read() for name in (first, second)] == [b"1", b"2"]
    with pytest.raises(FileNotFoundError):
        default_storage.open("a/missing")
    mistyped = {"BACKEND": "tiebreak.hosting.bucket.Bucket", "OPTIONS": settings.BUCKET | {"bucket_name": "taem"}}
    settings.STORAGES = settings.STORAGES | {"default": mistyped}
    with pytest.raises(OSError, match=r"TIEBREAK_STORAGE refused \(NoSuchBucket\)"):
        stored_names("")


@pytest.mark.parametrize("typed", ["team", "s3://", "https://s3.example.org/team", "s3://k:hush@team?endpoint=host"])
def test_a_mistyped_storage_is_refused_without_repeating_it(typed):
    with pytest.raises(SystemExit, match="must look like") as refused:
        bucket_options(typed)
    assert "hush" not in str(refused.value)


def test_embeddings_that_no_takedown_could_reach_last_only_while_runs_do(team, bucket):
    with closing(EmbeddingCache(work_folder(), "of another machine")) as cache:
        cache.add({b"key": b"vector"})
        start_job("train", team.project, {})
        empty_embeddings()
        assert cache.get([b"key"])
        Job.objects.update(state=Job.State.DONE)
        empty_embeddings()
        assert cache.get([b"key"]) == {}
