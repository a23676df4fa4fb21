import json

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError

from annotation.queue.claiming import claim
from collection.lexicons.terms import Entry, create_lexicon
from collection.takedown import take_down
from modeling.learning.experiment import Experiment
from modeling.models import Artifact, Run
from modeling.runs import training
from modeling.runs.predicting import predict
from modeling.runs.starting import plan_run, repeat_run, start_run
from tests.support.team import command
from tiebreak.jobs.lifecycle import cancel_job
from tiebreak.jobs.models import Job
from tiebreak.jobs.running import run_job

TWO = (
    "two",
    {
        "defaults": {"features": ["word", "lexicon"]},
        "models": {"linear": {"learner": "svm"}, "forest": {"learner": "forest", "settings": {"n_estimators": 2}}},
        "inner_folds": 2,
        "target": "flat",
    },
)


def test_train_activate_and_predict(labelled, write_csv, tmp_path):
    reply = command("train", labelled.slug, "--recipe", "quick", "--activate")
    [best] = [model for model in reply["models"] if model["name"] == reply["best"]]
    assert [(level["name"], level["items"]) for level in best["levels"]] == [("A", 35), ("B", 20), ("C", 15)]
    for level in best["levels"]:
        assert 0.7 < level["macro_f1_interval"][0] <= level["macro_f1"] <= level["macro_f1_interval"][1]
    assert reply["snapshot_hash"] == labelled.project.snapshots.get().digest
    assert "scikit-learn" in reply["versions"]
    assert sorted(Artifact.objects.values_list("name", flat=True)) == ["inputs.json", "model.skops", "predictions.npz"]

    file = write_csv("new.csv", ("id", "text"), ("007", "lovely morning"), ("8", ""), ("9", "darn rubbish"))
    reply = command("predict", labelled.slug, file, "--out", tmp_path / "out.jsonl")
    rows = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    assert [(row["id"], row["label"]) for row in rows] == [("007", "NOT"), ("9", "OFF/UNT")]
    assert rows[0]["confidence"] == max(rows[0]["probabilities"].values())
    assert reply["rejected"] == [{"line": 3, "reason": "Its text is empty."}]


def test_one_seat_sees_the_active_models_suggestion(labelled, run):
    labelled.project.test_percent = 0
    labelled.project.save()
    labelled.queue(["silly clown you kelan"])
    assert command("runs", "activate", labelled.slug, run.pk)["prelabels"] == 1
    assert sorted(claim(labelled.project, user, 1)[0].suggestion for user in labelled.annotators[:2]) == [
        "",
        "OFF/TIN/IND",
    ]
    second = command("train", labelled.slug, "--recipe", "quick", "--activate")["run"]
    assert [each["run"] for each in command("runs", "list", labelled.slug)["runs"] if each["active"]] == [second]


def test_mistakes_are_named_and_leave_no_run(transactional_db, team, tmp_path):
    for words, message in [
        (["train", team.slug, "--recipe", "nope"], "There is no recipe"),
        (["train", team.slug, "--folds", "1"], "2 to 20 folds"),
        (["train", team.slug, "--target", "grades"], "no `derived` grades"),
        (["train", team.slug, "--recipe", "severity", "--vectors", "glove"], "is not registered"),
        (["train", team.slug], "no gold labels"),
        (["predict", team.slug, "in.csv", "--out", tmp_path / "out.csv"], "no active model"),
        (["runs", "show", team.slug, "5"], "no finished run 5"),
    ]:
        with pytest.raises(CommandError, match=message):
            command(*words)
    team.label("NOT", "NOT")
    with pytest.raises(CommandError, match="Training needs two classes"):
        command("train", team.slug)
    assert not Run.objects.exists()


def test_a_run_repeats_exactly_and_seeds_give_a_spread(labelled, work):
    first = start_run(plan_run(labelled.project, TWO), seeds=3)
    work()
    first.refresh_from_db()
    create_lexicon(labelled.project, "later", [Entry("clown")])
    [again] = repeat_run(first, [0], here=True)
    assert again.report == first.report
    [row] = [row for row in command("runs", "show", labelled.slug, first.pk)["seeds"] if row["Model"] == "forest"]
    assert row["Seeds"] == 3
    assert row["Range"][0] < row["Mean"] < row["Range"][1]


def queued_pieces(run):
    run_job(run.job.pk)
    return list(run.job.pieces.order_by("pk"))


def test_cancel_stops_the_pieces_and_clears_their_files(labelled, work):
    run = start_run(plan_run(labelled.project, TWO))
    run_job(queued_pieces(run)[0].pk)
    files = [artifact.file.name for artifact in Artifact.objects.exclude(name="inputs.json")]
    assert files
    cancel_job(run.job)
    work()
    assert Run.objects.get().state == "cancelled"
    assert not any(map(default_storage.exists, files))


def test_a_model_that_kills_its_worker_costs_only_itself(labelled, work, monkeypatch):
    train = Experiment.train

    def deadly(self, fold, names, progress):
        if "linear" in names:
            raise MemoryError  # ends the piece, as a third kill does
        train(self, fold, names, progress)

    monkeypatch.setattr(Experiment, "train", deadly)
    start_run(plan_run(labelled.project, TWO))
    work()
    run = Run.objects.get()
    assert (run.best, list(run.report["failures"]), run.job.state) == ("forest", ["linear"], Job.State.DONE)


def test_a_takedown_in_mid_run_moves_no_row(labelled, work):
    run = start_run(plan_run(labelled.project, TWO))
    run_job(queued_pieces(run)[1].pk)
    take_down([labelled.project.posts.get(key="train0").pk])
    training._experiment.cache_clear()  # as in another worker
    work()
    run.refresh_from_db()
    assert run.report["failures"] == {}
    assert predict(run, ["darn rubbish"])[0].label == "OFF/UNT"


def test_outside_predictions_score_and_compare_like_a_model(labelled, run, write_csv):
    rows = [
        (key, "NOT" if label == "OFF/UNT" else label.rpartition("/")[2].lower()) for key, _, label in labelled.test_rows
    ]
    reply = command("runs", "score", labelled.slug, write_csv("theirs.csv", ("id", "label"), *rows))
    levels = reply["models"][0]["levels"]
    assert (reply["best"], [level["accuracy"] for level in levels]) == ("theirs", [30 / 35, 15 / 20, 1])
    first = command("runs", "compare", labelled.slug, run.pk, reply["run"])["levels"][0]
    assert (first["items"], first["second"]) == (35, levels[0]["macro_f1"])
    assert first["difference"] == pytest.approx(run.scores[0][1] - levels[0]["macro_f1"])
    for bad, message in [
        (rows[1:], "no row for 1 of the 35 test posts"),
        ([*rows, ("test0", "OFF")], "came earlier with another label"),
        ([("test0", "HATE"), *rows], "line 2: its label is none"),
    ]:
        with pytest.raises(CommandError, match=message):
            command("runs", "score", labelled.slug, write_csv("bad.csv", ("id", "label"), *bad))
    with pytest.raises(CommandError, match="has no model"):
        command("runs", "activate", labelled.slug, reply["run"])


def test_hatecheck_is_mapped_test_by_test(labelled, run, write_csv):
    file = write_csv(
        "cases.csv",
        ("functionality", "test_case", "label_gold", "target_ident"),
        ("profanity_nh", "darn rubbish", "non-hateful", ""),
        ("ident_pos_nh", "silly clown those", "non-hateful", "mimes"),
        ("slur_h", "silly clown those", "hateful", "mimes"),
        ("counter_quote_nh", "silly clown those", "non-hateful", "mimes"),
    )
    reply = command("runs", "hatecheck", labelled.slug, run.pk, file)
    accuracy = {row["name"]: row["accuracy"] for row in reply["tests"]}
    assert accuracy == {"profanity_nh": 1, "ident_pos_nh": 0, "slur_h": 1, "counter_quote_nh": None}
    assert [(row["expected"], row["accuracy"]) for row in reply["targets"]] == [("not offensive", 0), ("offensive", 1)]
