"""What people type, and the pure rules behind it."""

import csv
import io
import re

import pytest
from django.core.files import File
from django.core.management import CommandError
from hypothesis import given
from hypothesis import strategies as st

from collection.sources.targets import post_ids, post_ids_in, video_ids
from collection.sources.x_queries import length_of, pack
from collection.text.languages import FUNCTION_WORDS, detectable, is_in
from tiebreak.errors import Refusal

FILTERS = " lang:fa -is:retweet"
A, B = "1212092628029698048", "20"


@given(st.lists(st.text('abOR -:("آب‌😀', min_size=1, max_size=25).map("x{}".format), min_size=1, max_size=150))
def test_packing_keeps_every_term_within_the_limit_and_wastes_little(terms):
    queries = pack(terms, FILTERS, 128)
    groups = [re.findall(r'"[^"]*"|\w+', query.removesuffix(FILTERS)) for query in queries]
    found = [keyword.strip('"') for group in groups for keyword in group[::2]]

    assert sorted(found) == sorted({" ".join(term.lower().replace('"', " ").split()) for term in terms})
    assert all(set(group[1::2]) <= {"OR"} for group in groups)
    assert all(length_of(query) <= 128 for query in queries)
    lengths = sorted(length_of(query.removesuffix(FILTERS)) - 2 for query in queries)
    assert len(queries) == 1 or lengths[0] + lengths[1] + len(f"( OR ){FILTERS}") > 128


def test_hurtlex_packs_into_the_fewest_queries_that_could_hold_it(corpora):
    with (corpora / "hurtlex/hurtlex_FA.tsv").open() as file:
        queries = pack([row["lemma"] for row in csv.DictReader(file, delimiter="\t")], FILTERS, 1024)
    frame = len(f"(){FILTERS}") - len(" OR ")
    assert sum(length_of(query) - frame for query in queries) > (len(queries) - 1) * (1024 - frame)


@given(st.text(st.characters()), st.sampled_from(["", "fa"]))
def test_the_detector_bears_any_text(text, tag):
    assert is_in("fa", text, tag, detect=True) in (True, False)
    assert is_in("fa", text, tag, detect=False)


def test_each_list_of_common_words_is_in_its_language():
    assert FUNCTION_WORDS.keys() <= detectable()
    assert [code for code, words in FUNCTION_WORDS.items() if not is_in(code, words, "", detect=True)] == []


def test_videos_are_found_in_any_address():
    video = "dQw4w9WgX-_"
    forms = ["{}", "https://www.youtube.com/watch?t=3&v={}&list=PL1", "youtu.be/{}?si=abc", "m.youtube.com/shorts/{}"]
    assert [video_ids(form.format(video)) for form in forms] == [[video]] * 4
    with pytest.raises(Refusal, match="neither"):
        video_ids("https://www.youtube.com/@channel")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ids.txt", f"{A}\n\n{B}"),
        ("ids.txt", f"tweet_id\r\n{A}\r\n{B}\r\n"),
        ("ids.csv", f"{A}\n{B}\n"),
        ("ids.csv", f"{A},racism\n{B},none\n"),
        ("ids.csv", f"\ufeffid;Tweet ID;label\n1;{A};OFF\n2;'{B};NOT\n"),
        ("ids.tsv", f"link\tlabel\nhttps://x.com/someone/status/{A}?s=20\tOFF\n{B}\tNOT\n"),
        ("ids.jsonl", f'{{"label": "OFF", "id": {A}}}\n{{"id": "{B}"}}\n'),
    ],
)
def test_post_ids_are_found_in_any_table(name, text):
    assert post_ids_in(File(io.BytesIO(text.encode()), name)) == [A, B]


def test_ids_that_cannot_be_right_are_refused_before_they_are_paid_for():
    assert post_ids(f"{A}, twitter.com/someone/status/{B}") == [A, B]
    for text, cause in (("id\n1.21209E+18\n", "rounded"), (f"id,tweet\n1,{A}\n2,{A}\n3,{A}\n", "counts the rows")):
        with pytest.raises(Refusal, match=cause):
            post_ids_in(File(io.BytesIO(text.encode()), "ids.csv"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("bluesky --language Persian", "not a language code"),
        ("bluesky --language tcy", "detector does not know"),
        ("bluesky --percent nan", "--percent"),
        ("bluesky --lexicon none", "--lexicon"),
        ("bluesky --query tea", "does not apply"),
        ("bluesky --top-up lexicon", "Choose the lexicon"),
        ("mastodon", "--server"),
        ("mastodon --server http://example.org", "https"),
        ("mastodon --server file:///etc", "--server"),
        ("mastodon --server @someone@example.org", "--server"),
        ("mastodon --server example.org --hashtags ../admin", "cannot be a hashtag"),
        ("youtube --videos aaaaaaaaaaa", "TIEBREAK_YOUTUBE_KEY"),
        ("x-search --cap 9", "at least 10"),
        ("x-search --cap 50 --language sw", "no list of common words"),
        ("x-search --cap 50 --strategy lexicon", "needs a lexicon"),
        ("x-search --cap 50 --query " + "a" * 513, "513 characters"),
        ("x-archive --cap 50 --since 2020-02-01 --until 2020-01-01", "first day"),
        ("x-lookup --cap 50", "Enter the ids"),
    ],
)
def test_a_mistake_names_its_cause(team, monkeypatch, words, cause):
    monkeypatch.setenv("TIEBREAK_X_TOKEN", "unused")
    with pytest.raises(CommandError, match=cause):
        team.add(*words.split())
    assert not team.project.origins.exists()


def test_how_posts_are_chosen_is_fixed_once_there_are_some(team, jetstream):
    team.add("bluesky", "--cap", 1)
    team.do("change", "--language", "de")
    jetstream.post("Guten Morgen, wie geht es dir heute?", langs=["de"])
    team.do("run")
    with pytest.raises(CommandError, match="Add another source"):
        team.do("change", "--language", "en")
    with pytest.raises(CommandError, match="already"):
        team.add("bluesky")

    team.do("remove")

    assert (team.project.origins.get().posts.count(), team.project.sources.count()) == (1, 0)
