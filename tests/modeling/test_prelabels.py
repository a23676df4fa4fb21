import random
from itertools import cycle

import pytest
from django.core.management import CommandError

from annotation.models import Item, Prelabel, Prelabelling
from annotation.prelabels import describe_prelabels, set_prelabelling, set_prelabels, suggestions_for
from annotation.quality.sway import sway_of
from annotation.queue.claiming import claim
from annotation.queue.voting import cast_vote
from modeling.jobs.loop import keep_prelabels_fresh
from modeling.runs.predicting import activate_run, deactivate
from tests.support.learning import posts
from tests.support.team import command
from tiebreak.jobs.models import Job

IND = "OFF/TIN/IND"


def stored():
    rows = list(Prelabel.objects.all())
    shown = {post for post, *_ in suggestions_for([row.pk for row in rows])}
    return {row.post.key: (row.label, row.confidence, row.pk not in shown) for row in rows}


def simulated(lots, truth, suggestion, sway):
    """Right four times in five. A suggestion turns a vote that differs from it with the chance `sway`."""
    own = truth if lots.random() < 0.8 else {"NOT": IND, IND: "NOT"}[truth]
    return suggestion if suggestion and lots.random() < sway else own


@pytest.mark.parametrize("sway", [0, 0.2, 0.45])
def test_the_interval_covers_a_known_sway(sway):
    """A model that guesses agrees with half of the blind votes, so it must turn twice the sway of the others."""
    lots, found = random.Random(1), []
    for _ in range(200):
        cases = [(lots.choice(["NOT", IND]), lots.choice(["NOT", IND])) for _ in range(150)]
        items = [[(simulated(lots, truth, seen, 2 * sway), seen, None) for seen in (said, "")] for truth, said in cases]
        found.append(sway_of(items))
    assert sum(each["sway"] for each in found) / 200 == pytest.approx(sway, abs=0.01)
    assert 182 <= sum(each["sway_interval"][0] <= sway <= each["sway_interval"][1] for each in found) <= 198


def test_simulated_annotators_give_their_sway_back_through_the_queue(team):
    items, habit = team.queue(60), cycle([True, False, False])
    set_prelabels(team.project, [(item.post_id, IND, 0.9) for item in items], "test")
    turned = 0
    for user in team.annotators[:2]:
        for lease in claim(team.project, user, 100):
            follows = bool(lease.suggestion) and next(habit)
            turned += follows
            cast_vote(lease, IND if follows else "NOT", seconds=3 if lease.suggestion else 5)
    tested = sum(item.split == "test" for item in items)
    reply = command("prelabels", "show", "study")
    effect, [level, *_] = reply["effect"], reply["test_agreement"]
    assert (effect["shown"], effect["items"], effect["seconds_saved"]) == (60 - tested, 60 - tested, 2)
    assert effect["sway"] == effect["accepted"] == pytest.approx(turned / (60 - tested))
    assert effect["sway_interval"][0] < 1 / 3 < effect["sway_interval"][1]
    assert (level["items"], level["percent"]) == (tested, 1)
    assert f"{100 * effect['sway']:.1f} points" in team.client(team.researcher).get("/p/study/prelabels/").text


def test_without_a_blind_vote_there_is_no_sway():
    found = sway_of([[("NOT", "NOT", 2.0)], [(IND, "", 3.0)]])
    assert (found["accepted"], found["sway"], found["seconds_saved"]) == (1, None, None)


def test_a_doubtful_suggestion_is_withheld_until_the_threshold_drops(team):
    items = team.queue(3)
    Item.objects.update(suggestion_seat=0)
    set_prelabels(
        team.project, [(item.post_id, "NOT", sure) for item, sure in zip(items, (0.55, 0.6, None), strict=True)], "test"
    )
    leases = sorted(claim(team.project, team.annotators[0], 3), key=lambda lease: lease.item_id)
    assert [(lease.suggestion, lease.confidence) for lease in leases] == [("", None), ("NOT", 0.6), ("NOT", None)]
    client = team.client(team.manager)
    for percent, withheld in ((50, 0), (99, 2)):
        client.post("/p/study/prelabels/", {"action": "settings", "least_percent": percent})
        assert describe_prelabels(team.project)["withheld"] == withheld


def test_a_file_brings_prelabels_also_for_posts_that_are_queued_later(transactional_db, team, write_csv, work):
    team.add_posts(5)
    set_prelabelling(team.project, retrain=True)
    rows = [("p0", "ind", "85%"), ("p1", "NOT", "0,4"), ("p2", "OFF", 1), ("p3", "off/unt", ""), ("x", "NOT", 1)]
    reply = command("prelabels", "import", "study", write_csv("said.csv", ("ID", "Label", "Score"), *rows))
    assert [reply[key] for key in ("stored", "withheld", "unknown", "partial")] == [3, 1, 1, 1]
    assert stored() == {"p0": (IND, 0.85, False), "p1": ("NOT", 0.4, True), "p3": ("OFF/UNT", None, False)}
    assert not Prelabelling.objects.get().retrain

    levels = write_csv("levels.csv", ("p4", "OFF", "TIN", "IND"), ("p0", "NOT", "NULL", ""))
    columns = [word for number in (2, 3, 4) for word in ("--label-column", number)]
    command("prelabels", "import", "study", levels, "--no-header", "--id-column", 1, *columns)
    assert stored() == {"p4": (IND, None, False), "p0": ("NOT", None, False)}

    with write_csv("levels.csv", ("id", "label"), ("p2", "NOT")).open("rb") as file:
        team.client(team.manager).post("/p/study/prelabels/", {"action": "import", "file": file})
    work()
    deactivate(team.project)
    assert stored() == {"p2": ("NOT", None, False)}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("p0", "RUDE", 1)], "line 2: its label is none"),
        ([("p0", "NOT", 85)], "line 2: its confidence"),
        ([("p0", "NOT", "nan")], "line 2: its confidence"),
        ([("p0", "NOT", 1), ("p0", IND, 1)], "line 3: its id came earlier"),
        ([("q0", "NOT", 1)], "has the id of a post"),
        ([("p0", "OFF", 1)], "has a whole label"),
    ],
)
def test_a_bad_file_changes_nothing(team, write_csv, rows, message):
    set_prelabels(team.project, [(team.add_posts(1)[0].pk, IND, 0.9)], "earlier")
    with pytest.raises(CommandError, match=message):
        command("prelabels", "import", "study", write_csv("bad.csv", ("id", "label", "confidence"), *rows))
    assert stored() == {"p0": (IND, 0.9, False)}


def tick(work):
    keep_prelabels_fresh()
    keep_prelabels_fresh()
    work()


def test_predictions_read_alike_as_pandas_and_r_save_them(team, write_csv):
    posts = [("1", "Lovely", "NOT", "test"), ("2", "Darn", "OFF/UNT", "test"), ("3", "Tea", "NOT", "train")]
    command("import", "study", write_csv("posts.csv", ("id", "text", "label", "split"), *posts))
    file = write_csv("said.csv", ("id", "a", "b", "confidence"), ("1.0", "NOT", "NA", "NA"), ("2.0", "OFF", "UNT", 0.9))
    columns = ("--label-column", "a", "--label-column", "b")
    command("prelabels", "import", "study", file, *columns)
    stored = Prelabel.objects.order_by("post").values_list("post__key", "label", "confidence")
    assert list(stored) == [("1", "NOT", None), ("2", "OFF/UNT", 0.9)]
    scored = command("runs", "score", "study", file, *columns, "--snapshot", command("snapshot", "study")["id"])
    assert scored["models"][0]["levels"][0]["macro_f1"] == 1


def test_deactivating_ends_the_suggestions_at_once(labelled, run):
    labelled.queue([f"lovely morning {n}" for n in range(12)])
    Item.objects.filter(state="open").update(suggestion_seat=0)
    set_prelabelling(labelled.project, least_confidence=0)
    assert activate_run(run) == 12
    assert claim(labelled.project, labelled.annotators[0], 1)[0].suggestion
    deactivate(labelled.project)
    assert describe_prelabels(labelled.project)["ready"] == 0
    assert not any(lease.suggestion for lease in claim(labelled.project, labelled.annotators[0], 12)[1:])


def test_newly_queued_posts_get_suggestions_by_themselves(labelled, run, work):
    activate_run(run)
    labelled.add_posts([f"lovely morning {n}" for n in range(8)])
    assert (
        command("sample", "study", "--all")["prelabels"]
        == Item.objects.filter(state="open").exclude(split="test").count()
    )
    for count in (5, 6):
        labelled.queue(count)
        tick(work)
        state = describe_prelabels(labelled.project)
        assert state["ready"] + state["withheld"] == state["waiting"] == Prelabel.objects.count()
    jobs = list(Job.objects.all())
    tick(work)
    assert list(Job.objects.all()) == jobs
    assert not Prelabel.objects.filter(post__split="test").exists()


def test_a_retrained_model_takes_over_only_if_it_is_no_worse_on_dev_posts(labelled, write_csv, work):
    def grow(split, pairs):
        command("import", "study", write_csv("more.csv", ("text", "label"), *pairs), "--split", split)
        tick(work)
        active = labelled.project.runs.filter(is_active=True).first()
        return active and list(labelled.project.runs.order_by("pk")).index(active)

    def reason():
        return describe_prelabels(labelled.project)["last_retraining"]

    assert grow("train", posts(7, seed=1)) is None
    command("prelabels", "set", "study", "--retrain")
    assert grow("train", posts(7, seed=2)) == 0
    assert (grow("train", posts(7, seed=3)), labelled.project.runs.count()) == (0, 1)
    assert grow("train", posts(21, seed=4)) == 0
    assert "takes 10 labelled dev posts" in reason()
    assert grow("dev", posts(28, seed=5)) == 2
    assert grow("train", [(text, "NOT" if label != "NOT" else IND) for text, label in posts(210, seed=6)]) == 2
    assert "stays active. On 28 dev posts" in reason()
    deactivate(labelled.project)
    assert grow("train", posts(70, seed=7)) is None
