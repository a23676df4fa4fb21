import random
from collections import Counter

import pytest
from django.core.management import CommandError

from annotation.jobs.samples import top_up_from_pools
from annotation.models import Item, TopUp
from annotation.sampling.examples import examples_in, read_examples
from annotation.sampling.guided import queue_model_picks
from annotation.sampling.prevalence import prevalence
from annotation.sampling.yields import arm_yields
from collection.lexicons.terms import Entry, create_lexicon
from collection.models import Pick, Post
from collection.splits import draw_split
from collection.takedown import take_down
from modeling.learning.profiles import Profile
from modeling.loop.vocabulary import Chunks
from tests.support.team import Team, command
from tiebreak.errors import Refusal
from tiebreak.jobs.models import Job

WORDS = [first + second for first in ("ba", "ke", "mi", "no", "ru", "ta", "vo") for second in "dfgjklmnpsvz"]


def texts(count, cue="", seed=""):
    lots = random.Random(cue + seed)
    return [" ".join([*lots.sample(WORDS, 4), cue]).strip() for _ in range(count)]


@pytest.fixture
def team(transactional_db):
    team = Team(language="fi")
    team.add_posts(texts(300))
    return team


def picks(*words, size=10):
    reply = command("sample", "study", "--model", "--size", size, "--seed", 1, *words)
    return list(Pick.objects.filter(sample=reply["id"], arm="model").values_list("post__text", flat=True))


def holding(word, found):
    return sum(word in text for text in found)


def teach(write_csv, split="train", **cues):
    rows = [(text, label.replace("_", "/")) for label, cue in cues.items() for text in texts(12, cue, split)]
    command("import", "study", write_csv(f"{split}.csv", ("text", "label"), *rows), "--split", split)


def settle(write_csv, cue="clown"):
    rows = Item.objects.filter(state="open").values_list("post__key", "post__text")
    rows = [(key, text, "OFF/UNT" if cue in text else "NOT") for key, text in rows]
    command("import", "study", write_csv("labels.csv", ("id", "text", "label"), *rows))


def test_it_starts_from_a_lexicon_with_its_phrases_and_inflections_but_not_its_common_words(team):
    team.add_posts([*texts(2, "clown"), *texts(2, "clowns"), *texts(2, "wet sock"), *texts(9, "sock wet")])
    team.add_posts(texts(100, "people"))
    create_lexicon(team.project, "mild", map(Entry, ["clown", "wet sock", "people"]))
    assert sorted(text.split(" ", 4)[4] for text in picks(size=4)) == ["clown", "clown", "wet sock", "wet sock"]
    assert holding("clowns", picks(size=14)) == 2


def test_it_starts_from_examples_which_the_record_does_not_quote(team, tmp_path):
    team.add_posts([*texts(2, "numpty"), *texts(2, "wazzock")])
    (tmp_path / "few.txt").write_text("what a numpty, really\n\nyou wazzock\n")
    found = picks("--examples", tmp_path / "few.txt")
    assert (holding("numpty", found), holding("wazzock", found)) == (2, 2)
    assert team.project.samples.get().design["plan"]["examples"] == 2


def test_with_nothing_to_go_by_it_says_so(team):
    assert "nothing to go by" in command("sample", "study", "--model", "--size", 5)["summary"]


def test_it_learns_from_training_labels_alone(team, write_csv):
    team.add_posts([*texts(2, "clown"), *texts(2, "muppet"), *texts(2, "donkey")])
    teach(write_csv, OFF="clown", NOT="lovely")
    teach(write_csv, "test", OFF="muppet")
    teach(write_csv, "dev", OFF="donkey")
    assert holding("clown", picks(size=10)) == 2
    assert team.project.samples.get().design["arms"]["model"]["labels"] == 24


def test_it_aims_at_a_rare_class_or_at_doubt(team, write_csv):
    team.add_posts([*texts(4, "clown"), *texts(2, "darn"), *texts(6, "iffy")])
    teach(write_csv, OFF_TIN_IND="clown", OFF_UNT="darn", NOT="lovely")
    rows = [(text, ("OFF", "NOT")[n % 2]) for n, text in enumerate(texts(60, "iffy", "train"))]
    rows += [(text, "OFF/TIN/IND") for text in texts(150, "clown", "more")]
    command("import", "study", write_csv("iffy.csv", ("text", "label"), *rows), "--split", "train")
    assert holding("iffy", picks("--aim", "uncertain", size=1)) == 1
    assert holding("clown", picks(size=1)) == 1
    assert holding("darn", picks("--aim", "unt", size=1)) == 1
    assert "No training post is labelled OFF/TIN/OTH" in str(
        command("sample", "study", "--model", "--size", 1, "--aim", "OTH")
    )


def test_no_topic_or_author_fills_a_batch_unless_there_is_nothing_else(team, write_csv):
    team.add_posts(texts(60, "clown bridge"))
    prolific = team.add_posts([text for n in range(30) for text in texts(1, f"muppet{n}")])
    Post.objects.filter(pk__in=[post.pk for post in prolific]).update(author="one")
    teach(write_csv, OFF_UNT="clown bridge", OFF_TIN_IND="muppet", NOT="lovely")
    found = picks(size=20)
    assert 4 <= holding("bridge", found) <= 12
    assert holding("muppet", found) == 4
    assert len(picks(size=1000)) == 370


def test_picks_stay_out_of_the_test_split_and_off_its_copies(team, write_csv):
    copied, declared, *_ = texts(5, "clown")
    command("import", "study", write_csv("test.csv", ("text",), (declared,), (f"RT @a: {copied}",)), "--split", "test")
    team.add_posts([copied])
    found = picks(size=400)
    assert (len(found), holding("clown", found)) == (300, 0)
    assert set(Item.objects.values_list("split", "post__split")) == {("train", "train")}
    assert any(draw_split(team.project, item.post.group) == "test" for item in Item.objects.select_related("post"))


def test_no_test_post_and_no_taken_down_text_serves_as_an_example(team, write_csv, tmp_path):
    for split in ("train", "test"):
        rows = [(text, "OFF/UNT") for text in texts(4, "clown", split)]
        command("import", "study", write_csv(f"{split}.csv", ("text", "label"), *rows), "--split", split)
    command("export", "study", "--out", export := tmp_path / "gold.jsonl")
    gone, *kept = Post.objects.filter(split="train").order_by("pk")
    take_down([gone.pk])

    for_detection = read_examples(team.project, export)
    assert examples_in(team.project, export) == for_detection
    assert {post.text for post in for_detection.posts} == {post.text for post in kept}
    assert for_detection.notes == ["Examples left out because they are test posts, or were taken down: 5."]


def test_a_post_whose_label_goes_against_the_aim_is_no_example(team, write_csv):
    labels = {"calm": "NOT", "spaced": " not ", "dotted": "NOT.", "rude": "OFF", "aimed": "IND", "bare": "NA"}
    file = write_csv("mixed.csv", ("text", "Label"), *labels.items())

    def found(*aim):
        return [post.text for post in examples_in(team.project, file, *aim).posts]

    assert (found(), found("OFF/UNT")) == (["rude", "aimed", "bare"], ["rude", "bare"])
    file = write_csv("theirs.csv", ("text", "label"), ("clown", "1"), ("fool", "1"))
    assert found() == ["clown", "fool"]
    file = write_csv("theirs.csv", ("text", "label"), ("clown", "1"), ("lovely", "0"))
    with pytest.raises(Refusal, match="not clear which posts are examples"):
        found()


def test_what_detection_finds_is_kept_out_of_the_test_split_too(team):
    copy, twin, *others = team.add_posts(["a copy", "twins", "TWINS", *texts(30, "clown")])
    Post.objects.filter(pk=team.add_posts(["A COPY"])[0].pk).update(split="test")
    posts = [post.pk for post in (copy, twin, *others)]
    assert [queue_model_picks(team.round, posts, "detection") for _ in range(2)] == [31, 0]
    assert set(Item.objects.values_list("arm", "split")) == {("detection", "train")}


def test_picks_do_not_move_the_prevalence_and_the_chart_shows_each_arm(team, write_csv):
    team.add_posts(texts(30, "clown"))
    create_lexicon(team.project, "mild", [Entry("clown")])
    command("sample", "study", "--random", 60, "--seed", 1)
    settle(write_csv)
    before = prevalence(team.project)
    found = holding("clown", picks(size=20))
    settle(write_csv)
    assert before.share
    assert prevalence(team.project) == before
    random_arm, model_arm = arm_yields(team.project)
    assert (model_arm["labelled"], model_arm["offensive"]) == (20, found)
    assert model_arm["percent"] > 3 * random_arm["percent"]
    assert f"{found} of 20" in team.client(team.researcher).get("/p/study/samples/").text


def test_three_arms_share_no_post_and_a_seed_repeats_them(team):
    twin = Team("twin", language="fi")
    twin.add_posts(texts(300))
    for each in (team, twin):
        each.add_posts(texts(12, "clown"))
        create_lexicon(each.project, "mild", [Entry("clown")])
        command("sample", each.slug, "--random", 9, "--lexicon", "mild", "--model", "--size", 8, "--seed", 3)
    drawn = [sorted(each.round.items.values_list("arm", "post__text")) for each in (team, twin)]
    assert drawn[0] == drawn[1]
    assert Counter(arm for arm, _ in drawn[0]) == {"random": 9, "lexicon": 8, "model": 8}


def test_the_page_keeps_the_queue_topped_up_until_it_is_stopped(team, write_csv, work):
    client = team.client(team.manager)
    client.post("/p/study/samples/", {"model": 5, "aim": "offensive", "examples": "bad kel", "top_up_below": 3})

    def items():
        top_up_from_pools()
        top_up_from_pools()
        work()
        return Item.objects.filter(arm="model").count()

    assert [items(), items()] == [5, 5]
    for expected in (10, 15):
        settle(write_csv)
        assert items() == expected
    assert Job.objects.filter(kind="guided-sample").count() == 2
    assert team.client(team.researcher).post("/p/study/samples/", {"stop_top_up": ""}).status_code == 403
    client.post("/p/study/samples/", {"stop_top_up": ""})
    settle(write_csv)
    assert (items(), TopUp.objects.count()) == (15, 0)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--model"], "needs --size"),
        (["--model", "--size", 5, "--aim", "rude"], "cannot aim at “rude”"),
        (["--random", 5, "--aim", "UNT"], "only to a draw by the model"),
        (["--all", "--model", "--size", 5], "Everything means"),
        (["--all", "--top-up-below", 5], "nothing to top up"),
    ],
)
def test_mistakes_are_named(db, words, message):
    Team()
    with pytest.raises(CommandError, match=message):
        command("sample", "study", *words)


def test_the_short_cuts_give_the_words_of_the_general_profile():
    text = "RT @a_1: @B2 SOoo 1000 @ é@x http://t.co/Ab1 https://x.org/a. http:// #BigFool &amp; می‌روم"
    assert Chunks("en").words(text) == Profile().tokenise([text], "en")[0]
