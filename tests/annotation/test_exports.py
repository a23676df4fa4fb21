import csv
import io
import json

import pytest
from django.core.management import CommandError
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from annotation.gold import rows, snapshots
from annotation.gold.snapshots import freeze_snapshot, gold_records
from annotation.models import Assignment, Vote
from annotation.queue.voting import cast_vote
from collection.models import Pick, Post
from collection.takedown import take_down
from tests.support.team import Team, command
from tiebreak.spreadsheets import escape_cell, unescape_cell

IND = "OFF/TIN/IND"
FILE = "/p/study/export/file/?"
AWKWARD = '=HYPERLINK("x");\n@USER, "quoted"\u2028سلام'


@pytest.fixture
def labelled(team, transactional_db):
    team.label("NOT", "NOT", text="a calm post")
    team.label("NOT", IND, IND, text=AWKWARD)
    team.label("OFF/UNT", text="still open")
    team.add_posts(["never drawn"])
    return team


def export(tmp_path, *options):
    command("export", "study", "--out", tmp_path / "out.jsonl", *options)
    return [json.loads(line) for line in (tmp_path / "out.jsonl").read_bytes().splitlines()]


def test_gold_votes_and_posts(labelled, tmp_path):
    calm, disputed = export(tmp_path)
    assert (calm["id"], calm["label"], calm["settled_by"]) == ("p0", "NOT", "agreement")
    assert (disputed["text"], disputed["label"], disputed["settled_by"]) == (AWKWARD, IND, "majority")
    assert [(vote["label"], vote["kind"]) for vote in disputed["votes"]] == [
        ("NOT", "first"),
        (IND, "first"),
        (IND, "tie-break"),
    ]
    assert calm["votes"][0]["annotator"] == disputed["votes"][0]["annotator"] != "annotator0"
    assert calm["split"] == Post.objects.get(key="p0").split != ""
    assert [row["id"] for row in export(tmp_path, "--what", "votes")] == ["p0", "p0", "p1", "p1", "p1", "p2"]
    assert export(tmp_path, "--what", "posts")[-1].items() >= {"text": "never drawn", "sample": None}.items()


def test_a_snapshot_outlasts_later_votes_and_the_same_content_gives_the_same_hash(labelled, tmp_path):
    before, votes = export(tmp_path), export(tmp_path, "--what", "votes")
    snapshot = command("snapshot", "study")
    assert (snapshot["gold"], snapshot["votes"], snapshot["labels"]) == (2, 6, {"NOT": 1, IND: 1})
    assert command("snapshot", "study")["id"] == snapshot["id"]

    first = Assignment.objects.earliest("pk")
    cast_vote(first, IND)
    assert command("snapshot", "study")["hash"] != snapshot["hash"]
    assert len(export(tmp_path)) == 1
    assert export(tmp_path, "--snapshot", snapshot["id"]) == before
    assert export(tmp_path, "--snapshot", snapshot["hash"][:12], "--what", "votes") == votes
    cast_vote(first, "NOT")
    assert command("snapshot", "study")["hash"] == snapshot["hash"]


def test_a_taken_down_text_leaves_snapshots_too(labelled, tmp_path):
    snapshot = freeze_snapshot(labelled.project)
    Post.objects.filter(key="p0").update(text="", taken_down_at=timezone.now())
    assert [record["id"] for record in gold_records(snapshot)] == ["p1"]
    reply = command("export", "study", "--out", tmp_path / "out.csv", "--snapshot", snapshot.pk)
    assert (reply["rows"], reply["escaped"]) == (1, 1)
    assert reply["left_out"] == {"taken down": 1, "without a gold label": 2}


def test_a_researcher_freezes_and_downloads_and_no_cell_is_a_formula(labelled, work):
    client = labelled.client(labelled.researcher)
    job_page = client.post("/p/study/export/").url
    work()
    assert "Froze snapshot" in client.get(job_page, follow=True).text
    download = client.get(f"{FILE}what=gold&format=csv&snapshot={labelled.project.snapshots.get().pk}")
    lines = list(csv.DictReader(io.StringIO(download.getvalue().decode("utf-8-sig"), newline="")))
    assert [row["text"] for row in lines] == ["a calm post", f"'{AWKWARD}"]
    assert len(json.loads(lines[1]["votes"])) == 3
    assert "Left out: 2 without a gold label. Put &#x27; before 1 cell" in client.get("/p/study/export/").text
    assert labelled.project.events.filter(action="export", who="researcher").count() == 1


def test_another_projects_snapshot_is_out_of_reach(labelled):
    snapshot, other = freeze_snapshot(labelled.project), Team("other")
    client = other.client(other.manager)
    assert client.get(f"/p/other/export/file/?what=gold&format=csv&snapshot={snapshot.pk}").status_code == 400
    assert client.get(f"/p/other/export/compare/?old={snapshot.pk}&new={snapshot.pk}").status_code == 404
    with pytest.raises(CommandError, match="no snapshot"):
        command("export", "other", "--out", "x.csv", "--snapshot", snapshot.pk)


@pytest.mark.parametrize(
    ("name", "cause"), [("out.doc", "extension"), ("missing/out.csv", "folder does not exist"), ("out", "extension")]
)
def test_a_refused_export_leaves_no_file(team, tmp_path, name, cause):
    with pytest.raises(CommandError, match=cause):
        command("export", "study", "--out", tmp_path / name)
    assert list(tmp_path.iterdir()) == []


@given(st.text("'=+-@ \t\r\nab＝", max_size=6))
def test_escaping_stops_formulas_and_can_be_undone(text):
    assert not escape_cell(text).lstrip(" ").startswith(tuple("=+-@"))
    assert unescape_cell(escape_cell(text)) == text


def test_nobody_takes_away_half_an_import(labelled):
    labelled.project.origins.create(name="big.csv", pending=True)
    with pytest.raises(CommandError, match="import is being stored"):
        command("snapshot", "study")
    page = labelled.client(labelled.researcher).get(f"{FILE}what=gold&format=csv")
    assert "import is being stored" in page.text


def test_a_derived_grade_has_a_column(db, tmp_path):
    Team(scheme="severity").label("HAR/POL", "HAR/POL")
    assert [row["severity"] for row in export(tmp_path)] == ["medium"]


def test_a_row_spells_out_its_levels_votes_weight_and_suggestion(labelled, tmp_path):
    sample = labelled.project.samples.create(seed=1)
    Pick.objects.create(post=Post.objects.get(key="p1"), sample=sample, arm="random", probability=0.25, group_size=2)
    Vote.objects.filter(item__post__key="p1", seat=0).update(suggestion=IND)
    calm, disputed = export(tmp_path)
    assert calm.items() >= {"level_a": "NOT", "level_b": None, "weight": None, "suggested": False}.items()
    assert [disputed[f"level_{level}"] for level in "abc"] == ["OFF", "TIN", "IND"]
    assert (disputed["arm"], disputed["weight"], disputed["suggested"]) == ("random", 8, True)
    assert disputed["distribution"] == [{"label": IND, "votes": 2}, {"label": "NOT", "votes": 1}]
    vote = export(tmp_path, "--what", "votes")[2]
    assert vote.items() >= {"level_a": "NOT", "suggestion": IND, "weight": 8}.items()


def test_filters_narrow_an_export_and_it_says_what_each_left_out(labelled, tmp_path):
    def ids(*options):
        return [row["id"] for row in export(tmp_path, *options)]

    assert ids("--label", "off") == ids("--settled-by", "majority", "partial") == ["p1"]
    assert ids("--label", "OFF", "--label", "NOT", "--arm", "random", "--round", "main") == ["p0", "p1"]
    assert ids("--what", "votes", "--label", "OFF") == ["p1", "p1", "p2"]
    assert ids("--what", "posts", "--split", "train", "dev", "test", "--source", "posts") == ["p0", "p1", "p2"]
    reply = command("export", "study", "--out", tmp_path / "out.csv", "--label", "OFF", "--settled-by", "agreement")
    assert reply["rows"] == 0
    assert reply["left_out"] == {
        "filtered out by label": 1,
        "filtered out by how they were settled": 1,
        "without a gold label": 2,
    }
    for options, cause in [(["--arm", "randon"], "There are: random"), (["--what", "posts", "--label", "NOT"], "pool")]:
        with pytest.raises(CommandError, match=cause):
            ids(*options)


@pytest.mark.parametrize("options", [["out.jsonl"], ["out.xlsx"], ["out.parquet"], ["out", "--format", "olid"]])
def test_an_export_that_fails_half_way_leaves_nothing(labelled, tmp_path, monkeypatch, options):
    def full(record):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(rows, "_weight", full)
    with pytest.raises(CommandError, match="No space"):
        command("export", "study", "--out", tmp_path / options[0], *options[1:])
    assert list(tmp_path.iterdir()) == []


def test_snapshots_are_compared_and_show_what_takedowns_cost_them(labelled, tmp_path):
    labelled.vote(labelled.annotators[1], "OFF/UNT")
    old = command("snapshot", "study")["id"]
    for assignment in Assignment.objects.filter(item__post__key="p0"):
        cast_vote(assignment, "OFF/UNT")
    labelled.label("NOT", "NOT")
    take_down([Post.objects.get(key="p1").pk])
    new = command("snapshot", "study")["id"]

    changes = command("snapshot", "study", "--compare", old, new, "--out", tmp_path / "changes.csv")
    assert [changes[kind] for kind in ("added", "removed", "relabelled", "unchanged")] == [1, 1, 1, 1]
    assert changes["examples"][0] == {"id": "p0", "change": "relabelled", "before": "NOT", "after": "OFF/UNT"}
    assert len((tmp_path / "changes.csv").read_text().splitlines()) == 4
    client = labelled.client(labelled.researcher)
    assert "relabelled" in client.get(f"/p/study/export/compare/?old={old}&new={new}").text

    assert [each["lost"] for each in command("snapshot", "study", "--list")["snapshots"]] == [{IND: 1}, {}]
    take_down([Post.objects.get(key="p0").pk])
    assert "Counting" in client.get("/p/study/export/").text
    assert "<code>NOT</code>&nbsp;1" in client.get(f"/p/study/export/{old}/losses/").text
    assert command("snapshot", "study", "--list")["snapshots"][1]["lost"] == {"OFF/UNT": 1}


def test_near_copies_are_searched_for_only_when_posts_were_queued(labelled, monkeypatch):
    searches = []
    monkeypatch.setattr(snapshots, "merge_near_copies", lambda *arguments: searches.append(arguments))
    freeze_snapshot(labelled.project)
    labelled.vote(labelled.annotators[1], "OFF/UNT")
    freeze_snapshot(labelled.project)
    assert len(searches) == 1
    labelled.queue()
    freeze_snapshot(labelled.project)
    freeze_snapshot(labelled.project)
    assert len(searches) == 2


def test_freezing_again_brings_back_a_snapshot_whose_file_was_lost(team):
    team.label("NOT", "NOT")
    snapshot = freeze_snapshot(team.project)
    snapshot.file.storage.delete(snapshot.file.name)
    assert freeze_snapshot(team.project) == snapshot
    assert [record["label"] for record in gold_records(snapshot)] == ["NOT"]
