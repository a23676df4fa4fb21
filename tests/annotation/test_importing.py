import random

import orjson
import pytest
from django.core.management import CommandError
from django.utils import timezone

from annotation.importing import checking, stage
from annotation.models import Item, Round, Vote
from annotation.queue.claiming import claim
from collection.files import rows as file_rows
from collection.models import Origin, Post
from tests.support.files import everything, gold, write
from tests.support.tallies import assert_tallies_are_true
from tests.support.team import Team, command

pytestmark = pytest.mark.django_db(transaction=True)  # a job reads its row from a second connection


@pytest.fixture
def load(team, tmp_path):
    def import_content(content, *options, slug="study"):
        name = "posts.jsonl" if isinstance(content, list) else "posts.csv"
        return command("import", slug, write(tmp_path, name, content), *options)

    yield import_content
    assert_tallies_are_true()


def counts(report):
    assert report["rows"] == sum(report[name] for name in ("added", "known", "merged", "rejected"))
    return report["added"], report["known"], report["rejected"]


def votes(*labels):
    return [{"annotator": f"a{n}", "label": label} for n, label in enumerate(labels)]


def outcomes():
    return {item.post.key: (item.state, item.label, item.settled_by) for item in Item.objects.all()}


def test_the_same_file_twice_adds_nothing(load):
    content = "text,label\nsame,NOT\nsame,OFF\n other ,\n,NOT\n"
    report = load(content)
    assert counts(report) == (3, 0, 1)
    assert [(row["line"], row["reason"]) for row in report["rejected_rows"]] == [(5, "Its text is empty.")]
    before = everything()
    assert counts(load(content)) == (0, 3, 1)
    assert everything() == before
    assert Post.objects.values("group").distinct().count() == 2


def test_the_result_is_the_same_whenever_entries_leave_memory(load, monkeypatch):
    monkeypatch.setattr(file_rows, "SAMPLE_ROWS", 7)
    monkeypatch.setattr(checking, "BATCH", 2)
    chance = random.Random(0)
    rows = [
        {"id": str(key), "text": f"post {key}", "topic": key % 3, "votes": [{"annotator": name, "label": label}]}
        for key in chance.choices(range(40), k=90)
        for name, label in [(chance.choice("abc"), chance.choice(["NOT", "OFF/UNT"]))]
    ]
    known = [{"id": str(key), "text": f"post {key}" if key % 4 else "another"} for key in range(0, 40, 2)]
    results = []
    for room in (10**9, 61_000, 20_000, 0):  # never, while comparing with the pool, while checking, at once
        monkeypatch.setattr(stage, "MOST_IN_MEMORY", room)
        project = Team(f"room-{room}").project
        load(known, slug=project.slug)
        report = load(rows, "--reject-doubtful", slug=project.slug)
        cast = Vote.objects.filter(item__post__project=project).order_by("pk")
        posts = project.posts.order_by("pk").values_list("key", "text", "metadata")
        results.append((counts(report), list(posts), list(cast.values_list("item__post__key", "label"))))
    assert min(results[0][0]) > 0
    assert results == [results[0]] * 4


def test_a_known_id_with_another_text_is_refused(load):
    load("id,text\n1,a\n")
    before = everything()
    with pytest.raises(CommandError, match=r"line 3: The project has the id “1” already.*--id-prefix"):
        load("id,text\n2,b\n1,c\n")
    assert everything() == before
    assert counts(load("id,text\n2,b\n1,c\n", "--id-prefix", "x-")) == (2, 0, 0)
    assert counts(load("id,text\n2,b\n1,c\n2,d\n", "--reject-doubtful")) == (1, 0, 2)


def test_labels_are_paths_answers_or_levels(team, load):
    load("id,text,Label\n1,a,off / tin\n2,b,GRP\n3,c,NOT.\n4,d,NULL\n")
    load(
        "5\te\tOFF\tUNT\tNULL\n",
        "--no-header",
        "--id-column=1",
        "--text-column=2",
        "--label-column=3",
        "--label-column=4",
    )
    load([{"id": 6, "text": "f", "label": ["OFF", "TIN", "IND"]}])
    assert gold(team.project) == {"1": "OFF/TIN", "2": "OFF/TIN/GRP", "3": "NOT", "5": "OFF/UNT", "6": "OFF/TIN/IND"}
    assert {item.settled_by for item in Item.objects.all()} == {"import"}
    assert claim(team.project, team.annotators[0], 5) == []


def test_foreign_labels_are_mapped(team, load):
    content = "id,text,label,aimed\n1,a,0,0\n2,b,1,1.0\n3,c,9,\n"
    assert "--map" in load(content)["notes"][0]
    assert Post.objects.get(key="1").metadata == {"label": "0", "aimed": "0"}
    levels = ["--label-column=label", "--label-column=aimed"]
    with pytest.raises(CommandError, match=r"line 2: Column “label” holds “0”.*“9”.*--map"):
        load(content, *levels)
    load(content, *levels, "--map=0=NOT", "--map=1=OFF", "--map=9=", "--map=aimed:0=", "--map=aimed:1=TIN")
    assert gold(team.project) == {"1": "NOT", "2": "OFF/TIN"}


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("text,a,b\nx,NOT,TIN\n", ["--label-column=a", "--label-column=b"], "cannot follow NOT"),
        ("text,label\nx,NOT\ny,OF\n", [], "line 3.*“OF”"),
        ("text,label\nx,NOT\n", ["--map=a=BAD"], "Nothing can be mapped to “BAD”"),
        ("text,class\nx,0\n", ["--map=0=NOT"], "Give --label-column"),
        ("text\nx\n", ["--label-column=2"], "no column “2”"),
        ("hello,NOT\nthere,OFF\n", ["--text-column=1", "--label-column=2"], "Give --no-header"),
        ("id,text,label\n1,x,NOT\n1,x,OFF\n", [], "contradicts NOT in posts.csv, line 2.*--annotator-column"),
        ("id,words,label\n1,x,NOT\n", [], "No row can be used.*--text-column"),
        ("text,split\nx,train\ny,later\n", [], "not train, dev or test"),
        ("text,user\nx,sam\n", ["--context-column=user"], "names authors"),
        ("text\nx\n", ["--round=pilot"], "no round"),
    ],
)
def test_mistakes_change_nothing(load, content, options, words):
    before = everything()
    with pytest.raises(CommandError, match=words):
        load(content, *options)
    assert everything() == before


def test_no_post_reaches_an_error(load):
    with pytest.raises(CommandError) as error:
        load("id,text\n1,this is a private post\n", "--label-column=text")
    assert "private" not in str(error.value)


def test_label_files_are_joined_on_id(team, load, tmp_path):
    first, second = write(tmp_path, "a.csv", "1,OFF\n2,NOT\n9,NOT\n"), write(tmp_path, "b.tsv", "no\ttarget\n1\tIND\n")
    report = load("id,text\n1,a\n2,b\n3,c\n", "--labels", first, "--labels", second, "--split=test")
    assert gold(team.project) == {"1": "OFF/TIN/IND", "2": "NOT"}
    assert [row["place"] for row in report["rejected_rows"]] == ["a.csv, line 3"]
    assert counts(report) == (3, 0, 1)
    assert set(Post.objects.values_list("split", "split_declared")) == {("test", True)}


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("1,a,NOT\n2,b,OFF,UNT\n3,c,NOT\n", "--no-header --id-column 1 --text-column 2"),
        ("1,a,NOT,,\n2,b,OFF,UNT,\n3,c,NOT,,\n", "--no-header --id-column 1 --text-column 2 --label-column 5"),
        ("text,id,a,b,c\na,1,NOT\nb,2,OFF,UNT\nc,3,NOT\n", ""),
    ],
)
def test_levels_that_few_rows_reach(team, load, content, options):
    assert counts(load(content, "--label-column", 3, "--label-column", 4, *options.split())) == (3, 0, 0)
    assert gold(team.project) == {"1": "NOT", "2": "OFF/UNT", "3": "NOT"}


def test_a_label_file_whose_rows_differ_in_depth(team, load, tmp_path):
    load("id,text\n1,a\n2,b\n3,c\n", "--labels", write(tmp_path, "labels.csv", "1,NOT\n2,OFF,TIN,IND\n3,NOT\n"))
    assert gold(team.project) == {"1": "NOT", "2": "OFF/TIN/IND", "3": "NOT"}


def test_naming_the_label_column_keeps_the_votes(load):
    report = load([{"id": "1", "text": "a", "label": "NOT", "votes": votes("NOT", "NOT")}], "--label-column", "label")
    assert (report["labels"], report["votes"], Post.objects.get().metadata) == (1, 2, None)


def test_guesses_that_cost_rows_or_gold_are_reported(load):
    assert "give --no-header" in load("good day\nfine\n", "--text-column", 1)["notes"][0]
    assert "give --no-votes" in load("id,text,label,annotator\n1,a,NOT,sam\n")["notes"][0]


def test_a_split_may_be_missing(load):
    load("id,text,split\n1,a,test\n2,b,NA\n")
    assert dict(Post.objects.values_list("key", "split")) == {"1": "test", "2": ""}


def test_known_posts_gain_and_deepen_labels(team, load):
    agreed = team.label("NOT", "NOT")
    [waiting] = team.queue(1)
    load("id,text,label\n1,a,OFF\n2,b,\n3,c,OFF/UNT\n")
    report = load(f"id,label\n1,TIN\n2,NOT\n3,OFF\n{agreed.post.key},OFF\n{waiting.post.key},UNT\n")
    assert (counts(report), report["labels"]) == ((0, 4, 1), 3)
    assert gold(team.project) == {"1": "OFF/TIN", "2": "NOT", "3": "OFF/UNT", "p0": "NOT", "p1": "OFF/UNT"}
    assert claim(team.project, team.annotators[0], 5) == []


def test_a_label_for_a_post_of_another_round(team, load):
    team.queue(1, round=Round.objects.create(project=team.project, name="pilot", yields_gold=False))
    load("id,label\np0,OFF\n")
    Round.objects.create(project=team.project, name="second")
    assert load("id,label\np0,OFF\n", "--round=second")["labels"] == 0
    load("id,label\np0,UNT\n", "--round=second")
    assert list(Item.objects.order_by("pk").values_list("label", "is_gold", "has_siblings")) == [
        ("", False, True),
        ("OFF", False, True),
        ("OFF/UNT", True, True),
    ]


def test_votes_without_a_label_resolve_like_any_others(team, load):
    ballots = {
        "same": votes("NOT", "NOT"),
        "differ": votes("NOT", "OFF/UNT"),
        "three": votes("NOT", "OFF/UNT", "NOT"),
        "split": votes("OFF/TIN/IND", "OFF/TIN/GRP", "NOT"),
        "one": votes("NOT"),
        "broken": [*votes("NOT", "OFF/UNT"), {"annotator": "z", "label": "OFF/UNT", "kind": "tie-break"}],
    }
    load([{"id": key + copy, "text": key + copy, "votes": cast} for key, cast in ballots.items() for copy in ("", "'")])
    expected = {
        "same": ("settled", "NOT", "agreement"),
        "differ": ("tie-break", "", ""),
        "three": ("settled", "NOT", "majority"),
        "split": ("disputed", "OFF/TIN", "partial"),
        "one": ("open", "", ""),
        "broken": ("settled", "OFF/UNT", "majority"),
    }
    assert outcomes() == {key + copy: outcome for key, outcome in expected.items() for copy in ("", "'")}
    assert {team.vote(team.annotators[0], "NOT").item.post.key for _ in range(4)} == {
        "differ",
        "differ'",
        "one",
        "one'",
    }
    assert outcomes()["differ'"] == ("settled", "NOT", "majority")


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("text,annotator,label\nx,a,NOT\ny,a,NOT\nx,b,OFF\nx,c,OFF\n", []),
        ("text,a,b,c\nx,NOT,OFF,OFF\ny,NOT,,\n", ["--votes-column=[abc]"]),
        ('text,annotators,says\nx,"a,b,c","NOT,OFF,OFF"\ny,a,NOT\n', ["--votes-column=says"]),
        (
            "text,who,is.ok,is.bad\nx,a,1,0\ny,a,1,0\nx,b,0,1\nx,c,0,1\n",
            ["--annotator-column=who", "--label-column=is.*", "--map=is.ok=NOT", "--map=is.bad=OFF"],
        ),
    ],
)
def test_shapes_of_votes(load, content, options):
    for _ in range(2):
        load(content, *options)
        cast = Vote.objects.values_list("item__post__text", "annotator__name", "label")
        assert sorted(cast) == [("x", "a", "NOT"), ("x", "b", "OFF"), ("x", "c", "OFF"), ("y", "a", "NOT")]
    assert sorted(outcomes().values()) == [("open", "", ""), ("settled", "OFF", "majority")]


def test_one_file_for_each_annotator(load):
    for name, label in zip("abc", ["NOT", "OFF", "OFF"], strict=True):
        load(f"id,text,annotator,label\n1,x,{name},{label}\n")
    assert outcomes() == {"1": ("settled", "OFF", "majority")}
    assert counts(load("id,text,annotator,label\n1,x,a,OFF\n")) == (0, 0, 1)


@pytest.mark.parametrize("extension", ["jsonl", "csv", "tsv"])
@pytest.mark.parametrize("what", ["gold", "votes", "posts"])
def test_our_own_exports_import_again(team, tmp_path, what, extension):
    team.label("NOT", "NOT", text="=1+1")
    team.label("NOT", "OFF/UNT", "OFF/UNT", text='\'@sam "hi"\r\n9\tthere')
    team.label("OFF/UNT", text="-3")
    command("export", "study", "--what", what, "--out", out := tmp_path / f"out.{extension}")
    Team("copy")
    command("import", "copy", out)

    def exported(slug):
        command("export", slug, "--what", what, "--out", again := tmp_path / "again.jsonl")
        rows = [orjson.loads(line) for line in again.read_bytes().splitlines()]
        for row in rows:
            row["votes"] = [[vote[name] for name in ("annotator", "label", "kind")] for vote in row.get("votes", ())]
        return [
            [row.get(name) for name in ("id", "text", "label", "split", "annotator", "kind", "votes")] for row in rows
        ]

    assert exported("copy") == exported("study") != []
    before = everything()
    assert counts(command("import", "copy", out))[::2] == (0, 0)
    assert everything() == before
    assert_tallies_are_true()


def test_apostrophes_stay_in_other_files(load):
    load("id,text\n1,'=1+1\n")
    assert Post.objects.get().text == "'=1+1"


def test_splits(load):
    load("id,text,label\n1,Same text,NOT\n", "--split=dev")
    load("id,text,label,split\n2,same  TEXT,NOT,\n3,same text,NOT,validation\n4,b,,test\n")
    splits = [("dev", True), ("dev", False), ("dev", True), ("test", True)]
    assert list(Post.objects.order_by("key").values_list("split", "split_declared")) == splits
    assert {item.split for item in Item.objects.all()} == {"dev"}
    with pytest.raises(CommandError, match="a split never changes"):
        load("id,text\n1,Same text\n", "--split=test")


def test_without_ids_a_text_may_be_in_two_splits(load):
    reports = [load("text,label\nlol,NOT\n", "--split", split) for split in ("train", "test", "train", "test")]
    assert [report["added"] for report in reports] == [1, 1, 0, 0]


def test_a_post_that_was_taken_down_stays_down(team, load):
    load("id,text\n1,a\n")
    Post.objects.update(text="", taken_down_at=timezone.now())
    with pytest.raises(CommandError, match="taken down"):
        load("id,text\n1,a\n")
    assert Post.objects.get().text == ""


def test_authors_and_odd_metadata(load):
    load([{"id": "1", "text": "a", "user": {"id": 7, "name": "Sam"}, "odd": "\0\ud83d\\u0000", "score": float("nan")}])
    post = Post.objects.get()
    assert (len(post.author), post.metadata) == (24, {"odd": "\ufffd\ufffd\\u0000", "score": None})


def test_only_x_ids_are_marked_as_such(load):
    tweet = [{"id_str": "1", "text": "a"}]
    load(tweet)
    load(tweet, "--id-prefix=old-")
    assert list(Origin.objects.order_by("pk").values_list("platform", flat=True)) == ["x", "x-file"]


def test_the_report_counts_queued_posts_that_imported_votes_leave_unsettled(load):
    posts = [{"id": "tied", "text": "one"}, {"id": "agreed", "text": "two"}, {"id": "unvoted", "text": "three"}]
    load(posts)
    command("sample", "study", "--all")
    report = load([posts[0] | {"votes": votes("NOT", "OFF/UNT")}, posts[1] | {"votes": votes("NOT", "NOT")}])
    assert (report["votes"], report["unsettled"]) == (4, 1)
