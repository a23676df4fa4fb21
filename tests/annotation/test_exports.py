import csv
import io
import json

import pytest
from django.core.management import CommandError
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from annotation.gold.snapshots import freeze_snapshot, gold_records
from annotation.models import Assignment
from annotation.queue.voting import cast_vote
from collection.models import Post
from tests.support.team import Team, command
from tiebreak.spreadsheets import escape_cell, unescape_cell

IND = "OFF/TIN/IND"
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
    assert (reply["rows"], reply["taken_down"], reply["escaped"]) == (1, 1, 1)


def test_a_researcher_freezes_and_downloads_and_no_cell_is_a_formula(labelled, work):
    client = labelled.client(labelled.researcher)
    job_page = client.post("/p/study/export/").url
    work()
    assert "Froze snapshot" in client.get(job_page, follow=True).text
    download = client.get(f"/p/study/export/{labelled.project.snapshots.get().pk}/gold.csv")
    rows = list(csv.DictReader(io.StringIO(download.getvalue().decode("utf-8-sig"), newline="")))
    assert [row["text"] for row in rows] == ["a calm post", f"'{AWKWARD}"]
    assert len(json.loads(rows[1]["votes"])) == 3


def test_another_projects_snapshot_is_out_of_reach(labelled):
    snapshot, other = freeze_snapshot(labelled.project), Team("other")
    assert other.client(other.manager).get(f"/p/other/export/{snapshot.pk}/gold.csv").status_code == 404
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
    page = labelled.client(labelled.researcher).get("/p/study/export/gold.csv", follow=True)
    assert "import is being stored" in page.text


def test_a_derived_grade_has_a_column(db, tmp_path):
    Team(scheme="severity").label("HAR/POL", "HAR/POL")
    assert [row["severity"] for row in export(tmp_path)] == ["medium"]
