"""The jobs that train and use models."""

from importlib.util import find_spec

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from modeling.deep.runs.estimates import start_estimate
from modeling.models import Resource, Run
from modeling.runs.starting import plan_run, start_run
from modeling.runs.uploads import stash
from tests.faults.killing import covers
from tests.support.files import write
from tests.support.learning import posts
from tests.support.team import command
from tiebreak.jobs.lifecycle import start_job

NETWORK = {"learner": "network", "settings": {"layers": "conv 8 2, max", "size": 8, "epochs": 2, "batch": 16}}


@pytest.fixture
def project(transactional_db, team, tmp_path):
    for split, count in (("train", 40), ("test", 10)):
        rows = [{"id": f"{split}{n}", "text": text, "label": label} for n, (text, label) in enumerate(posts(count))]
        command("import", team.slug, write(tmp_path, "posts.jsonl", rows), "--split", split)
    team.queue(3)
    return team.project


def uploaded(content):
    return stash(SimpleUploadedFile("file.csv", content.encode()))


@covers("train", "train-piece", "activate", "hatecheck", "score-outside")
def test_a_run_is_trained_once_and_put_to_use(project, work_with_kills):
    run = start_run(plan_run(project, target="binary"), seeds=2)
    work_with_kills()
    run.refresh_from_db()
    assert sorted(Run.objects.values_list("seed", "best")) == [(0, "logistic"), (1, "logistic")]
    assert (run.report["failures"], run.scores) == ({}, run.repetitions.get().scores)  # that one was left in peace

    cases = uploaded("test_case,functionality,target_ident\nhello there,ident_neutral_nh,women\n")
    answers = uploaded("id,label\n" + "".join(f"test{n},NOT\n" for n in range(10)))
    start_job("activate", project, {"run": run.pk})
    start_job("hatecheck", project, {"run": run.pk, **cases})
    start_job("score-outside", project, {"snapshot": run.snapshot_id, "target": "binary", **answers})
    work_with_kills()
    assert Run.objects.get(is_active=True).hatecheck["cases"] == 1
    assert Run.objects.filter(recipe="").count() == 1
    assert not any(default_storage.exists(file["upload"]) for file in (cases, answers))


@covers("resource")
def test_vectors_are_registered_once(team, work_with_kills):
    start_job("resource", team.project, {"name": "tiny", "kind": "vectors", **uploaded("cat 1 0\ndog 0 1\n")})
    work_with_kills()
    assert Resource.objects.get().words == 2


@pytest.mark.skipif(not find_spec("torch"), reason="the extra `deep` is not installed")
@covers("estimate", "deep-piece")
def test_a_network_is_timed_and_trained(project, work_with_kills):
    run = plan_run(project, ("tiny", {"models": {"cnn": NETWORK}}), target="binary")
    estimate = start_estimate(run, None, activate=False, seeds=1)
    start_run(run)
    work_with_kills()
    estimate.refresh_from_db()
    assert estimate.result["seconds"] > 0
    assert (Run.objects.get().best, Run.objects.get().report["failures"]) == ("cnn", {})
