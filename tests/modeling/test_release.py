import json
import random
import re
import shutil
import zipfile

import pandas as pd
import pytest
import yaml
from django.core.files.storage import default_storage
from django.core.management import CommandError
from markdown_it import MarkdownIt

from annotation.gold.releases import ReleaseOptions, start_release
from annotation.models import Vote
from annotation.quality.sway import describe_sway
from annotation.sampling.prevalence import prevalence
from collection.models import Post
from collection.takedown import take_down
from modeling.release import building, data
from tests.support.files import gold, write
from tests.support.releases import load_dataset, rows_of  # noqa: F401
from tests.support.team import Team, command
from tiebreak.projects.archiving import delete_project

# ruff: noqa: F811  (a fixture is imported, and then named as an argument)

LEAVES = ["NOT", "NOT", "OFF/UNT", "OFF/TIN/IND", "OFF/TIN/GRP"]
pytestmark = pytest.mark.usefixtures("transactional_db")


def release(tmp_path, *options, name="release"):
    command("release", "study", "--out", tmp_path / name, *options)
    return tmp_path / name


def everything_in(folder):
    texts = [path.read_text() for path in folder.rglob("*") if path.is_file() and path.suffix != ".parquet"]
    return "\n".join(texts + [pd.read_parquet(path).to_json() for path in folder.rglob("*.parquet")])


def records_of(folder, name):
    import mlcroissant

    dataset = mlcroissant.Dataset(folder / "croissant.json")  # validates it
    assert not dataset.metadata.issues.errors
    return list(dataset.records(name))


def import_release(folder, slug, *names):
    command("project", "create", slug, "--scheme", folder / "scheme.yaml")
    for name in names:
        assert command("import", slug, folder / "data" / name)["rejected"] == 0


def gold_rows(slug, tmp_path):
    command("export", slug, "--out", tmp_path / "gold.jsonl")
    rows = map(json.loads, (tmp_path / "gold.jsonl").read_bytes().splitlines())
    return {row["id"]: (row["label"], row["split"], row["votes"] and row["distribution"]) for row in rows}


def test_olid_loads_validates_and_imports_again(team, corpora, tmp_path, load_dataset):
    olid = corpora / "olid"
    levels = [word for level in "abc" for word in ("--label-column", f"subtask_{level}")]
    answers = [word for level in "abc" for word in ("--labels", olid / f"labels-level{level}.csv")]
    command("import", "study", olid / "olid-training-v1.0.tsv", *levels, "--split", "train")
    command("import", "study", olid / "testset-levela.tsv", *answers, "--split", "test")
    folder = release(tmp_path)

    loaded = load_dataset(str(folder))
    assert loaded.num_rows == {"train": 13_240, "test": 860}
    assert pd.read_parquet(folder / "data/train.parquet").level_c.value_counts().to_dict() == {
        "IND": 2407,
        "GRP": 1074,
        "OTH": 395,
    }
    test = pd.read_json(folder / "data/test.jsonl", lines=True, dtype=False)
    assert list(test.id) == list(loaded["test"]["id"]) == [r["test/id"].decode() for r in records_of(folder, "test")]
    assert "| OFF | 4,400 | 240 | 4,640 |" in (folder / "README.md").read_text()
    import_release(folder, "again", "train.jsonl", "test.parquet")
    assert gold_rows("again", tmp_path) == gold_rows("study", tmp_path)


@pytest.fixture
def voted(team):
    """Agreed, tied and disputed posts, and one that still waits for its tie-break."""
    draw = random.Random(3)
    for _ in range(24):
        first = draw.choice(LEAVES)
        second = first if draw.random() < 0.6 else draw.choice(LEAVES)
        team.label(first, second, *[draw.choice(LEAVES)] * (first != second))
    team.label("NOT", "OFF/UNT")
    return team


@pytest.mark.parametrize("parquet", [True, False])
def test_a_release_with_votes_gives_the_same_labels_and_agreement(voted, tmp_path, load_dataset, monkeypatch, parquet):
    monkeypatch.setattr(data, "has_parquet", lambda: parquet)
    Vote.objects.filter(pk=Vote.objects.earliest("pk").pk).update(suggestion="NOT")
    folder = release(tmp_path, "--licence", "CC-BY-4.0")
    loaded = load_dataset(str(folder))
    assert [row for split in loaded.values() for row in split] == rows_of(folder)
    assert list(load_dataset(str(folder), "votes", split="train")) == rows_of(folder, "votes")
    assert len(records_of(folder, "votes")) == Vote.objects.count()

    import_release(folder, "again", *(path.name for path in sorted(folder.glob("data/*.jsonl"))))
    assert gold_rows("again", tmp_path) == gold_rows("study", tmp_path)
    ours, theirs = (command("agreement", slug)["levels"] for slug in ("study", "again"))
    for name in ("items", "percent", "alpha", "alpha_interval", "fleiss"):
        assert [level[name] for level in theirs] == [pytest.approx(level[name]) for level in ours]

    card, (low, high) = (folder / "README.md").read_text(), ours[0]["alpha_interval"]
    assert f"| Level A | 25 | {ours[0]['percent']:.3f}" in card
    assert f"{ours[0]['alpha']:.3f} ({low:.3f} to {high:.3f})" in card
    assert "3 annotators" in card
    assert "suggestion was shown with 1 of the" in card
    assert f"for that label by {100 * describe_sway(voted.project)['sway']:+.1f} points" in card
    assert "license: cc-by-4.0" in card
    assert f"{ours[0]['alpha']:.3f} at level A (95\\% interval" in (folder / "paper/methods.tex").read_text()


def test_a_default_release_names_nobody_and_holds_no_text_from_x(team, tmp_path):
    def tweet(number):
        return {"id_str": str(number), "full_text": "words from X", "user": {"screen_name": "marmot"}, "label": "NOT"}

    def post(key, **more):
        return {"id": key, "text": f"hello {len(key)}", "label": "NOT"} | more

    live = [post("at://did:plc:marmot/app.bsky.feed.post/3k"), post("https://example.social/users/marmot/statuses/1")]
    named = post("12", text="ask @marmot, marmot@example.com or 202-555-0143", page="example.com/marmot")
    named["votes"] = [{"annotator": "Marmot Jones", "label": "NOT"}]
    twarc = "id,text,label,__twarc.version\n1003,words from X,NOT,2\n"
    for name, rows, *options in [
        ("live.jsonl", live),
        ("marmot.jsonl", [post("marmot_1", author="marmot"), post("marmot_22", author="marmot")]),
        ("forum.jsonl", [post("marmot-1"), post("stoat-1")]),
        ("plain.jsonl", [named]),
        ("marmot-archive.jsonl", [tweet(1001)]),
        ("marmot-more.jsonl", [tweet(1002)], "--id-prefix", "b2-"),
        ("marmot.csv", twarc),
        ("tweets.jsonl", [post("1004", text="words from X")]),
    ]:
        command("import", "study", write(tmp_path, name, rows), *options)
    team.project.origins.filter(name="live.jsonl").update(platform="bluesky", name="marmot's feed")
    team.project.guidelines.update(text="Skip posts by @marmot. Write to marmot@example.com.")
    team.label("NOT", "NOT")

    folder = release(tmp_path, "--ids-only", "tweets.jsonl")
    assert re.findall("marmot|stoat|annotator0|words from X|555-0143", everything_in(folder), re.IGNORECASE) == []
    texts = {row["id"]: row["text"] for row in rows_of(folder)}
    assert len(texts) == len(gold(team.project))
    assert texts["12"] == "ask @USER, EMAIL or PHONE"
    assert {key for key, text in texts.items() if text is None} == {"1001", "b2-1002", "1003", "1004"}
    assert {row["id"] for row in rows_of(release(tmp_path, name="later"))} == texts.keys()

    raw = {row["id"]: row["text"] for row in rows_of(release(tmp_path, "--no-mask", "--keep-ids", name="raw"))}
    assert (raw["12"], raw["1001"], raw.keys()) == (named["text"], None, gold(team.project).keys())


def test_the_teams_words_stay_text_in_markdown_yaml_and_latex(tmp_path, load_dataset):
    hostile = "a|b *c* [d](e) <b>&amp; `f` \\input{g} 100% $h_i^~#: 'j'\n---\n# k"
    team = Team(name=hostile, language="no")
    team.label("NOT", "NOT")
    team.project.origins.update(name=hostile)
    team.project.guidelines.update(text="<script>x</script>")
    folder = release(tmp_path, "--licence", "ours: *see* <b>")

    _, header, card = (folder / "README.md").read_text().split("---\n", 2)
    flat = " ".join(hostile.split())
    assert yaml.safe_load(header).items() >= {"pretty_name": flat, "language": ["no"], "license": "other"}.items()
    lines = [token.children for token in MarkdownIt().enable("table").parse(card) if token.children]
    plain = ["".join(part.content for part in line) for line in lines if {part.type for part in line} == {"text"}]
    assert {flat, f"1. {flat}", "Licence: ours: *see* <b>."} <= set(plain)
    assert "<script" not in (folder / "GUIDELINES.md").read_text()
    latex = (folder / "paper/tables.tex").read_text()
    assert r"\textbackslash{}input\{g\} 100\% \$h\_i\textasciicircum{}\textasciitilde{}\#" in latex
    assert sum(load_dataset(str(folder)).num_rows.values()) == 1


def test_verify_finds_any_change_and_accepts_only_edits_to_documents(team, tmp_path):
    team.label("NOT", "NOT")
    folder, packed = release(tmp_path), release(tmp_path, name="release.zip")
    (folder / ".gitattributes").write_text("*.parquet filter=lfs")
    again = shutil.make_archive(tmp_path / "again", "zip", tmp_path, "release")
    assert command("verify", folder) == command("verify", packed) == command("verify", again)
    with pytest.raises(CommandError, match="exists already"):
        release(tmp_path)

    (folder / "README.md").write_text("filled in")
    with pytest.raises(CommandError, match=r"README\.md' has changed.*--accept-edits"):
        command("verify", folder)
    assert command("verify", folder, "--accept-edits")["accepted"] == ["README.md"]
    assert command("verify", folder)["accepted"] == []
    (folder / "data/votes.jsonl").rename(folder / "data/more.jsonl")
    with pytest.raises(CommandError, match=r"more\.jsonl' is not listed; 'data/votes\.jsonl' is missing"):
        command("verify", folder, "--accept-edits")
    packed.write_bytes(packed.read_bytes()[:-100])
    for path, cause in [(packed, "readable zip"), (tmp_path, "holds no SHA256SUMS"), (tmp_path / "no", "No such file")]:
        with pytest.raises(CommandError, match=cause):
            command("verify", path)


def test_the_button_builds_a_release_and_a_takedown_removes_it(team, work, tmp_path):
    first, _ = team.label("NOT", "NOT"), team.label("NOT", "NOT")
    client = team.client(team.researcher)
    client.post("/p/study/releases/")
    work()
    stored = team.project.releases.get()
    address = f"/p/study/releases/{stored.pk}.zip"
    assert address in client.get("/p/study/releases/").text
    path = write(tmp_path, "got.zip", client.get(address).getvalue())
    assert command("verify", path)["files"] == len(zipfile.ZipFile(path).namelist()) - 1

    take_down([team.add_posts(1)[0].pk])  # never queued
    assert default_storage.exists(stored.file_name)
    take_down([first.post_id])
    assert not default_storage.exists(stored.file_name)
    assert "has been taken down since" in client.get(address, follow=True).text
    reply = command("release", "study", "--snapshot", stored.snapshot_id, "--out", tmp_path / "after")
    assert (reply["left_out"], reply["rows"]["votes"]) == ({"taken down": 1}, 2)


def test_a_release_whose_file_is_lost_says_so(team):
    team.label("NOT", "NOT")
    stored = team.project.releases.create(snapshot_id=command("snapshot", "study")["id"], state="ready")
    default_storage.delete(stored.file_name)
    page = team.client(team.manager).get(f"/p/study/releases/{stored.pk}.zip", follow=True)
    assert "no longer in storage" in page.text


def test_a_takedown_during_the_build_leaves_no_release(team, work, monkeypatch):
    team.label("NOT", "NOT")
    monkeypatch.setattr(building, "write_checksums", lambda folder: take_down([Post.objects.get().pk]))
    job_page = (client := team.client(team.manager)).post("/p/study/releases/").url
    work()
    assert "taken down meanwhile" in client.get(job_page).text
    assert not team.project.releases.exists()
    assert default_storage.listdir(f"releases/{team.project.pk}") == ([], [])


def test_a_release_goes_with_a_post_that_its_guidelines_quote_and_with_its_project(team, work):
    def stored():
        start_release(team.project, team.manager, None, ReleaseOptions())
        work()
        return default_storage.listdir(f"releases/{team.project.pk}")[1]

    team.label("NOT", "NOT")
    [quoted] = team.add_posts(["an example that is long enough to be somebody's own"])
    team.project.guidelines.update(text=f"Such as: {quoted.text}")
    [first] = stored()
    take_down([quoted.pk])
    [second] = stored()
    assert first != second
    delete_project(team.project, "study")
    work()
    assert not default_storage.exists(f"releases/{team.project.pk}/{second}")


def test_the_card_gives_the_draws_the_lexicons_licence_and_the_prevalence(team, tmp_path):
    team.add_posts([f"{word} {number**7}" for number in range(40) for word in ("a fool", "what a nice day")])
    command("lexicon", "add", "study", "insults", write(tmp_path, "insults.txt", "fool\n"))
    team.project.lexicons.update(licence="CC0")
    command("sample", "study", "--random", 30, "--lexicon", "insults", "--size", 5, "--seed", 77)
    labels = [
        {"id": post.key, "label": "OFF" if "fool" in post.text else "NOT"} for post in Post.objects.exclude(pick=None)
    ]
    command("import", "study", write(tmp_path, "labels.jsonl", labels))
    folder = release(tmp_path)
    card, estimate = (folder / "README.md").read_text(), prevalence(team.project)
    assert "| insults | insults.txt | 1 | CC0 |" in card
    assert "| lexicon | drawn for matching a lexicon | 5 | 5 | 1.000 |" in card
    assert "an estimated {} (95% interval {} to {}) of the pool of 80 posts".format(*estimate.percents) in card
    draws = json.loads((folder / "sampling.json").read_text())
    assert [(draw["arm"], draw["drawn"], draw["seed"]) for draw in draws] == [("lexicon", 5, 77), ("random", 30, 77)]
    assert sum(row["weight"] for row in rows_of(folder) if row["arm"] == "random") == pytest.approx(80)


def test_the_card_credits_the_lexicons_behind_a_models_picks(team, tmp_path):
    team.label("NOT", "NOT", arm="detection")
    team.add_posts(20)
    command("lexicon", "add", "study", "first", write(tmp_path, "first.txt", "fool\n"))
    command("sample", "study", "--model", "--size", 2)
    command("lexicon", "add", "study", "second", write(tmp_path, "second.txt", "clown\n"))
    command("lexicon", "add", "study", "unused", write(tmp_path, "unused.txt", "muppet\n"))
    team.project.detections.create(
        lexicon=team.project.lexicons.get(name="second"), round=team.round, minutes=0, size=1
    )
    card = (release(tmp_path) / "README.md").read_text()
    assert re.findall(r"\| (\w+) \| \w+\.txt \|", card) == ["first", "second"]
