"""Stream detection through its commands, jobs and pages."""

import csv
import json
from datetime import UTC, datetime, timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.utils import timezone

from annotation.models import Item
from annotation.sampling.prevalence import prevalence
from collection.lexicons.terms import Entry, active_terms, create_lexicon
from collection.models import Source
from collection.takedown import take_down
from modeling.detection import judging
from modeling.detection.annotators import feedback
from modeling.detection.control import Options, launch_turns, start_detection
from modeling.detection.examples import typed_examples
from modeling.detection.report import evaluate
from modeling.models import Detection, Example, Flag
from tests.support.files import write
from tests.support.streams import arrive, examples, live_source, stream
from tests.support.team import command
from tiebreak.jobs.lifecycle import cancel_job
from tiebreak.jobs.models import Job
from tiebreak.projects.archiving import archive

TEXTS, TRUTH = stream(400)
START = datetime(2024, 1, 1, tzinfo=UTC)


@pytest.fixture
def detect(team, tmp_path):
    create_lexicon(team.project, "rude", [Entry("clown")])
    positives = write(tmp_path, "positives.txt", "\n".join(examples()))
    return lambda *words, file=positives: command("detect", team.slug, "--positives", file, "--lexicon", "rude", *words)


def load(team, tmp_path, rows):
    command("import", team.slug, write(tmp_path, "pool.jsonl", [{"id": f"{n:04}"} | row for n, row in enumerate(rows)]))


def rest():
    Job.objects.update(finished_at=timezone.now() - timedelta(minutes=3))


def test_every_post_gets_a_score_in_the_order_of_time(team, tmp_path, detect):
    times = [{"created_at": (START - timedelta(seconds=n)).isoformat()} for n in range(250)] + [{}] * 150
    load(team, tmp_path, [{"text": text} | time for text, time in zip(TEXTS, times, strict=True)])
    reply = detect("--out", tmp_path / "out.jsonl", "--size", 100)
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [int(row["id"]) for row in rows] == [*range(249, -1, -1), *range(250, 400)]
    assert all(row["flagged"] == (row["score"] >= 0.5) for row in rows)
    assert sum(row["flagged"] != TRUTH[int(row["id"])] for row in rows) <= 4  # the first sessions know little
    assert [session["posts"] for session in reply["by_session"]] == [120, 120, 100, 60]
    assert (reply["state"], reply["overall"]["f1"]) == ("done", None)
    assert reply["flagged"] == sum(row["flagged"] for row in rows)
    assert not Item.objects.exists()
    assert not Detection.objects.get().memory


def test_labels_score_the_detector_but_do_not_teach_it(team, tmp_path, detect):
    labels = ["OFF" if offensive else "NOT" for offensive in TRUTH]
    labels[0], labels[24], labels[49] = "OFF/UNT", "NOT", "NOT"
    load(team, tmp_path, [{"text": text, "label": label} for text, label in zip(TEXTS, labels, strict=True)])
    given = [{"text": text} for text in examples()] + [
        {"id": "0399", "text": TEXTS[399]},
        {"text": "hi", "label": "not"},
    ]
    reply = detect("--size", 200, file=write(tmp_path, "given.jsonl", given))
    assert (reply["examples"], feedback(team.project)) == (31, ([], []))
    assert "not an offensive one: 1" in reply["notes"][0]
    overall = reply["overall"]
    assert [overall[name] for name in ("labelled", "precision", "recall", "f1")] == [399, 13 / 15, 13 / 14, 26 / 29]
    assert overall["f1_interval"][0] < overall["f1"] < overall["f1_interval"][1]
    assert [session["precision"] for session in reply["by_session"]] == [6 / 8, 1]
    assert reply["mean"]["precision"] == 7 / 8


def test_flags_go_to_annotators_but_never_to_the_test_split_or_the_estimates(team, detect):
    posts = team.add_posts([*TEXTS, TEXTS[24], TEXTS[49]])
    team.project.posts.filter(pk=posts[49].pk).update(split="test")
    detect("--send", 3)
    assert set(Item.objects.values_list("post", flat=True)) <= set(
        Flag.objects.order_by("-score").values_list("post", flat=True)[:6]
    )
    assert command("detection", "send", team.slug, "--size", 100) == {"sent": 12}
    assert set(Item.objects.values_list("arm", "split")) == {("detection", "train")}
    for label in ("OFF/UNT", "OFF/UNT", "NOT"):
        for user in team.annotators[:2]:
            team.vote(user, label)
    assert list(map(len, feedback(team.project))) == [2, 1]
    figures = evaluate(Detection.objects.get())
    assert (figures["sent"], figures["overall"]["labelled"]) == ({"posts": 15, "labelled": 3, "offensive": 2}, 0)
    assert prevalence(team.project).share is None


def test_a_follower_takes_short_turns_and_hears_the_annotators(team, work, monkeypatch):
    monkeypatch.setattr(judging, "TURN", 300)
    heard = []
    monkeypatch.setattr("modeling.detection.methods.adaptive.Adaptive.learn", lambda _, *labels: heard.append(labels))
    source = live_source(team.project)
    team.add_posts(["not from the source, you clown"])
    arrive(source, TEXTS, [START + timedelta(seconds=n) for n in range(400)])
    detection = start_detection(team.project, typed_examples(examples()), Options(follow="feed", send=2))

    def judged():
        launch_turns()
        work()
        detection.refresh_from_db()
        return detection.post_count

    assert [judged(), judged(), judged()] == [240, 360, 360]  # the last session is not over
    assert (Job.objects.count(), Item.objects.count(), detection.state) == (1, 2, "following")
    first = team.vote(team.annotators[0], "NOT")
    team.vote(team.annotators[1], "NOT")
    Source.objects.update(state="paused")
    assert judged() == 360
    rest()
    command("detection", "pause", team.slug)
    assert judged() == 360
    assert command("detection", "resume", team.slug)["posts"] == 400
    assert heard == [([], []), ([], []), ([], [first.item.post.text])]
    assert (Flag.objects.count(), Item.objects.count()) == (16, 3)
    rest()
    job = Job.objects.get()
    assert (judged(), Job.objects.get()) == (400, job)  # nothing new, so no job

    arrive(source, ["one more"])
    archive(team.project)
    launch_turns()
    assert not Job.objects.filter(kind="detection-turn", state="queued").exists()


def test_a_cancelled_turn_pauses_and_a_cancelled_pool_can_be_finished(team):
    arrive(live_source(team.project), TEXTS)
    for follow, state in (("feed", "paused"), ("", "cancelled")):
        detection = start_detection(team.project, typed_examples(examples()), Options(follow=follow))
        with pytest.raises(CommandError, match=r"Pause|still at work"):
            command("detection", "remove", team.slug, detection.pk)
        cancel_job(detection.job)
        assert command("detection", "list", team.slug)["detections"][-1]["state"] == state
    detection.flags.create(post=team.project.posts.first(), session=1, score=1)  # left by a job that died
    assert command("detection", "resume", team.slug)["flagged"] == Flag.objects.count() == 16
    command("detection", "remove", team.slug, detection.pk)
    assert (Detection.objects.count(), Flag.objects.count()) == (1, 0)


def test_a_takedown_leaves_no_flag_example_or_row(team, tmp_path, detect):
    posts = team.add_posts([*TEXTS, examples()[0]])
    detect()
    take_down([posts[24].pk, posts[-1].pk])
    assert (Flag.objects.count(), Example.objects.count()) == (15, 29)
    command("detection", "show", team.slug, "--out", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open() as file:
        assert {post.key for post in posts} - {row["id"] for row in csv.DictReader(file)} == {"p24", "p400"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--lexicon", "other"], "no lexicon “other”"),
        (["--follow", "other"], "no source “other”"),
        (["--round", "other"], "no round “other”"),
        (["--size", "5"], "from 100 to 10,000"),
        (["--minutes", "nan"], "A session lasts"),
        (["--out", "out.pdf"], "extension"),
        (["--out", "nowhere/out.csv"], "folder"),
    ],
)
def test_mistakes_are_named_before_any_work(team, detect, words, message):
    team.add_posts(1)
    with pytest.raises(CommandError, match=message):
        detect(*words)
    assert not Detection.objects.exists()


def test_it_needs_posts_and_examples(team, tmp_path, detect):
    with pytest.raises(CommandError, match="pool is empty"):
        detect()
    with pytest.raises(CommandError, match="at least 2"):
        detect(file=write(tmp_path, "one.csv", "text\nclown\n"))


def test_the_pages_lead_from_examples_to_keywords_and_annotators(team, work):
    lexicon = create_lexicon(team.project, "rude", [Entry("clown")])
    team.add_posts([*stream(1000)[0], "<b>you</b> clown dimwit"])
    client, url = team.client(team.manager), "/p/study/detection/"
    assert "at least 2" in client.post(url, {"examples": "just one"}).text
    file = SimpleUploadedFile("examples.csv", "\n".join(["text", *examples()]).encode())
    client.post(url, {"positives": file, "examples": "you muppet\r\n", "lexicon": "rude"})
    work()
    url = Detection.objects.get().get_absolute_url()
    page = client.get(url).text
    assert [part for part in ("from 31 examples", "&lt;b&gt;you", "41 of 1,001") if part not in page] == []
    assert "<td>2</td>" in client.get(url, {"show": "sessions"}).text
    assert 'value="dimwit"' in client.get(f"{url}keywords/").text
    client.post(f"{url}act/", {"action": "adopt", "word": ["dimwit", "Clown"]})
    assert active_terms(lexicon) == {"clown": [""], "dimwit": ["emerging"]}
    assert "dimwit" not in [each["word"] for each in command("detection", "keywords", team.slug)["keywords"]]
    assert "Sent 5 posts" in client.post(f"{url}act/", {"action": "send", "count": 5}, follow=True).text
    assert b"".join(client.get(f"{url}scores.csv").streaming_content).count(b"\n") == 1002
