"""Awkward text through every format, and back through the importer and through other people's readers."""

import csv
import json
import random

import openpyxl
import pytest
from django.core.management import CommandError
from pyarrow import parquet

from annotation.gold import binary
from annotation.models import Vote
from tests.support.files import gold, write
from tests.support.team import Team, command

PIECES = [
    *"=+-@'\"\\,;|\t\r\n <>&%#{}[]",
    *(
        "\r\n",
        '""',
        "''",
        "\x01",
        "\x0b",
        "\x1a",
        "\x1f",
        "\x7f",
        "\x85",
        "\xa0",
        "\u2028",
        "\u2029",
        "\ufeff",
        "\uffff",
    ),
    *("\u200c", "\u200d", "\u202e", "e\u0301", "＝", "سلام", "வணக்கம்", "漢", "👩‍👩‍👧", "🇮🇷", "\U0010ffff", "Ã©"),
    *("NULL", "NaN", "None", "true", "007", "1e5", "1.0", "2024-01-02", "_x000D_", "&amp;", "<r>", "</r>", "{=1}"),
]
IDS = ["007", "1234567890123456789", "=1+1", "-5", "'quoted", "2024-01-02", "NULL", "نام", "a,b\tc", "1e5"]
LABELS = ["NOT", "OFF", "OFF/UNT", "OFF/TIN", "OFF/TIN/IND"]


def awkward_rows(seed, size=150):
    draw = random.Random(seed)

    def piece():
        return draw.choice(PIECES) if draw.random() < 0.9 else chr(draw.choice([draw.randrange(1, 0xD800), 0x1F600]))

    texts = [piece.strip() for piece in PIECES] + ["<r>rich</r>"]
    texts += ["".join(piece() for _ in range(draw.randint(1, 9))).strip() for _ in range(size)]
    keys = iter([*IDS, *(f"k{number}" for number in range(len(texts)))])
    return [
        {"id": next(keys), "text": text, "label": draw.choice(LABELS), "split": draw.choice(["train", "dev", "test"])}
        | {"votes": [{"annotator": name, "label": draw.choice(LABELS)} for name in "ab"[: draw.randrange(3)]]}
        for text in texts
        if text
    ]


@pytest.fixture
def awkward(team, transactional_db, tmp_path, request):
    rows = awkward_rows(getattr(request, "param", 0))
    assert command("import", "study", write(tmp_path, "in.jsonl", rows))["rejected"] == 0
    return rows


def held_by(project):
    votes = Vote.objects.filter(item__post__project=project)
    return (
        sorted(project.posts.values_list("key", "text", "split")),
        gold(project),
        sorted(votes.values_list("item__post__key", "annotator__pseudonym", "label", "kind")),
    )


@pytest.mark.parametrize("awkward", [1, 2], indirect=True)
def test_awkward_unicode_goes_through_every_format_and_back(awkward, team, tmp_path):
    posts = sorted((row["id"], row["text"], row["split"]) for row in awkward)
    original = held_by(team.project)
    assert original[0] == posts
    cases = [["jsonl"], ["parquet"], ["xlsx"], ["csv"], ["tsv"], ["csv", "--verbatim"], ["tsv", "--verbatim"]]
    for number, (extension, *options) in enumerate(cases):
        out, copy = tmp_path / f"gold.{extension}", Team(f"copy{number}")
        command("export", "study", "--out", out, *options)
        command("import", copy.slug, out)
        assert held_by(copy.project) == original, (extension, options)

    olid, copy = tmp_path / "olid", Team("olid")
    command("export", "study", "--out", olid, "--format", "olid", "--verbatim")
    levels = [word for level in "abc" for word in ("--label-column", f"subtask_{level}")]
    answers = [word for level in "abc" for word in ("--labels", olid / f"labels-level{level}.csv")]
    command("import", "olid", olid / "olid-training-v1.0.tsv", *levels, "--split", "train")
    command("import", "olid", olid / "olid-dev.tsv", *levels, "--split", "dev")
    command("import", "olid", olid / "testset-levela.tsv", *answers, "--split", "test")
    assert held_by(copy.project)[:2] == original[:2]


@pytest.mark.parametrize("what", ["gold", "votes", "posts"])
def test_parquet_holds_what_json_lines_does(awkward, team, tmp_path, what):
    team.project.posts.filter(key="007").update(metadata={"topic": ["a", 1]})
    for name in ("out.jsonl", "out.parquet"):
        command("export", "study", "--what", what, "--out", tmp_path / name)
    rows = parquet.read_table(tmp_path / "out.parquet").to_pylist()
    rows = [row | {"metadata": json.loads(row["metadata"])} if row.get("metadata") else row for row in rows]
    assert rows == [json.loads(line) for line in (tmp_path / "out.jsonl").read_bytes().splitlines()] != []


def test_no_spreadsheet_finds_a_formula_or_a_number_in_a_text(awkward, tmp_path):
    command("export", "study", "--out", tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert {(cell.data_type, cell.number_format) for row in sheet["A2:B150"] for cell in row} == {("s", "@")}
    command("export", "study", "--out", tmp_path / "olid", "--format", "olid")
    escaped = command("export", "study", "--out", tmp_path / "olid/out.tsv")["escaped"]
    command("export", "study", "--out", tmp_path / "olid/out.csv")
    for path in (tmp_path / "olid").iterdir():
        with path.open(encoding="utf-8", newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ",") for cell in row]
        assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))] == []
        if path.name == "out.tsv":
            given = {row[column] for row in awkward for column in ("id", "text")}
            assert sum(cell.startswith("'") and cell[1:] in given for cell in cells) >= escaped > 10


def test_excel_cuts_nothing_short(team, transactional_db, tmp_path, monkeypatch):
    team.add_posts(["🙂" * 20_000, "short", "shorter"])
    reply = command("export", "study", "--what", "posts", "--out", tmp_path / "out.xlsx")
    assert (reply["rows"], reply["left_out"]) == (2, {binary.TOO_LONG: 1})
    monkeypatch.setattr(binary, "MOST_SHEET_ROWS", 1)
    with pytest.raises(CommandError, match="Excel sheet holds"):
        command("export", "study", "--what", "posts", "--out", tmp_path / "more.xlsx")
    page = team.client(team.researcher).get("/p/study/export/file/?what=posts&format=xlsx")
    assert (page.status_code, "Excel sheet holds" in page.text) == (400, True)
