"""Ranking gold labels by doubt, and sending them to adjudication."""

import json

import numpy as np
import pytest
from django.core.management import CommandError
from hypothesis import given
from hypothesis import strategies as st

from annotation.models import Item
from annotation.queue.people import annotator_for
from annotation.queue.voting import adjudicate
from annotation.schemes.tree import agree
from annotation.study.disputes import waiting
from collection.takedown import take_down
from modeling.learning.texts import Texts
from modeling.models import Doubt, LabelReview
from modeling.review.copies import in_question
from modeling.review.doubts import doubt_labels
from tests.support.files import gold, write
from tests.support.learning import CUES, posts
from tests.support.team import command


def test_a_wrong_answer_is_found_at_any_level():
    texts, labels = map(list, zip(*posts(150), strict=True))
    wrong = {0: "OFF/UNT", 3: "OFF/TIN/IND", 4: "OFF/TIN/GRP"}
    labels = [wrong.get(row, label) for row, label in enumerate(labels)]
    labels[5] = "OFF/TIN"
    doubts, likelier = doubt_labels(Texts(texts), labels, np.ones(150, bool))
    assert set(np.argsort(-doubts)[:3]) == set(wrong)
    assert {row: label for row, label in enumerate(likelier) if label} == {0: "NOT", 3: "OFF/UNT", 4: "OFF/TIN/IND"}


def test_held_back_labels_teach_nothing():
    texts, labels = map(list, zip(*posts(60, ("NOT", "OFF/UNT")), strict=True))
    texts += [f"zorp {n}" for n in range(20)]

    def doubt_either_way(learnable):
        both = (doubt_labels(Texts(texts), labels + [label] * 20, learnable)[0] for label in ("NOT", "OFF"))
        return sum(both)[60:].mean()

    assert doubt_either_way(np.arange(80) < 60) == pytest.approx(1, abs=0.1)
    assert doubt_either_way(np.ones(80, bool)) < 0.3


@pytest.mark.parametrize("texts", [["same"] * 12, [chr(0x4E00 + n) for n in range(12)], ["?"] * 6 + ["!"] * 6])
def test_labels_that_cannot_be_judged_are_not_disputed(texts):
    doubts, likelier = doubt_labels(Texts(texts), ["NOT"] * 6 + ["OFF"] * 6, np.ones(12, bool))
    assert np.isfinite(doubts).all()
    assert not any(likelier)


@pytest.mark.parametrize(
    ("labels", "ruled", "asked"),
    [
        ("NOT OFF", "", "NOT OFF"),
        ("NOT NOT OFF", "", "OFF"),
        ("OFF OFF/UNT", "", ""),
        ("OFF OFF/UNT OFF/TIN", "", "OFF/UNT OFF/TIN"),
        ("NOT NOT OFF", "OFF", "NOT NOT"),
    ],
)
def test_which_copies_are_in_question(labels, ruled, asked):
    labels = labels.split()
    verdicts = in_question(labels, [label == ruled for label in labels])
    assert [label for label, verdict in zip(labels, verdicts, strict=True) if verdict] == asked.split()


@given(st.lists(st.tuples(st.sampled_from(["OFF", "OFF/TIN", *CUES]), st.booleans()), min_size=1, max_size=6))
def test_every_contradiction_reaches_an_adjudicator_and_nothing_else(group):
    labels, ruled = zip(*group, strict=True)
    asked = in_question(labels, ruled)
    left = [label for label, verdict in zip(labels, asked, strict=True) if not verdict]
    assert all(agree(one, other) for one in left for other in left)
    assert any(asked) != all(agree(one, other) for one in labels for other in labels)


@pytest.fixture
def labelled(team, tmp_path):
    """Posts 0 and 2 have wrong labels, the second of them in the test split. Posts a and b are copies."""
    rows = [
        {"id": str(n), "text": f"{text} {n}", "label": "OFF/UNT" if n in (0, 2) else label}
        for n, (text, label) in enumerate(posts(60, ("NOT", "OFF/UNT")))
    ]
    rows += [
        {"id": "a", "text": "Darn <i>rubbish</i>", "label": "OFF/UNT"},
        {"id": "b", "text": "darn <i>RUBBISH</i>", "label": "OFF/TIN"},
    ]
    command("import", team.slug, write(tmp_path, "test.jsonl", [rows.pop(2)]), "--split", "test")
    command("import", team.slug, write(tmp_path, "train.jsonl", rows), "--split", "train")
    return team


def disputed(team):
    return set(waiting(team.project).values_list("post__key", flat=True))


def test_the_command_ranks_and_sends_but_changes_no_label(labelled, tmp_path):
    team, before = labelled, gold(labelled.project)
    reply = command("review", team.slug, "--out", tmp_path / "out.jsonl", "--send", 10)
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert (len(rows), {row["id"] for row in rows[:2]}, rows[0]["likelier"]) == (62, {"0", "2"}, "NOT")
    assert (reply["conflicting"], reply["sent"], disputed(team)) == (2, 1, {"0"})
    command("review", team.slug, "--reuse", "--send", 10, "--test", "--send-copies")
    assert (disputed(team), gold(team.project)) == ({"0", "2", "a", "b"}, before)

    for key, label in (("0", "OFF/UNT"), ("2", "NOT")):
        adjudicate(Item.objects.get(post__key=key), annotator_for(team.project, team.adjudicator), label)
    reply = command("review", team.slug, "--reuse")
    assert (reply["waiting"], reply["decided"], reply["changed"]) == (2, 2, 1)
    assert command("review", team.slug, "--send", 10, "--test")["sent"] == 0  # an adjudicator's word stands
    take_down([team.project.posts.get(key="0").pk])
    assert (LabelReview.objects.count(), Doubt.objects.count()) == (1, 61)


def test_the_page(labelled, work):
    client, url = labelled.client(labelled.manager), "/p/study/doubts/"
    assert "not been ranked" in client.get(url).text
    client.post(f"{url}rank/")
    work()
    assert "Disputed by the model 1" in client.get(url).text
    assert "Darn &lt;i&gt;" in client.get(url, {"copies": 1}).text
    client.post(f"{url}send/?copies=1", {"count": 1, "item": Item.objects.get(post__key="b").pk})
    client.post(f"{url}send/", {"count": 50})
    assert disputed(labelled) == {"0", "b"}
    assert b"".join(client.get(url, {"download": 1}).streaming_content).count(b"\n") == 63


def test_there_must_be_labels(team):
    with pytest.raises(CommandError, match="no gold labels"):
        command("review", team.slug)
