import random
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collection.text.matching import Matcher
from collection.text.normalise import text_hash
from collection.text.similarity import NearCopies
from collection.text.tokens import token_line


@pytest.mark.parametrize(
    ("term", "text", "written"),
    [
        ("fool", "What a FOOL!", "FOOL"),
        ("fool", "the fool’s hat", "fool"),
        ("fool", "&quot;fool&quot;", "fool"),
        ("fool", "𝐟𝐨𝐨𝐥", "𝐟𝐨𝐨𝐥"),
        ("fool", "fo\u00adol😀", "fo\u00adol"),
        ("big fool", "a big\n fool", "big\n fool"),
        ("big fool", "a big-fool", "big-fool"),
        ("big fool", "#big_fool", "big_fool"),
        ("fool", "#BigFool", "Fool"),
        ("bigfool", "#BigFool", "BigFool"),
        ("f**l", "you f**l.", "f**l"),
        ("bobalicón", "bobalicon", "bobalicon"),
        ("strasse", "İ Straße", "Straße"),
        ("🤡", "you🤡🤡", "🤡"),
        ("کودن", "اي كودن", "كودن"),
        ("نادان", "نـــادَان", "نـــادَان"),
        ("بی ادب", "خیلی بي\u200cادب", "بي\u200cادب"),
        ("بی\u200cادب", "بی ادب", "بی ادب"),
        ("نادان", "#مرد_نادان", "نادان"),
        ("मूर्ख", "तुम मूर्ख हो।", "मूर्ख"),
        ("അവൻ", "അവന്\u200d", "അവന്\u200d"),
        ("バカ", "君はバカだ", "バカ"),
        ("笨蛋", "你是笨蛋吗", "笨蛋"),
        ("โง่", "คนโง่มาก", "โง่"),
    ],
)
def test_matches(term, text, written):
    matcher = Matcher([term])
    assert matcher.found(text) == [term]
    start, end, _ = matcher.spans(text)[0]
    assert text[start:end] == written


@pytest.mark.parametrize(
    ("term", "text"),
    [
        ("fool", "foolish tomfool fool2"),
        ("fool", "@fool @big_fool .@fool: u/fool @me@fool.social @fool.bsky.social fool@example.org"),
        ("fool", "https://example.org/a-fool?fool=1 www.fool.org example.de/fool fool.com"),
        ("نادان", "@نادان https://example.org/نادان نادانی"),
        ("big fool", "big. Fool"),
        ("big fool", "big @someone fool"),
        ("don", "don't"),
        ("ano", "año"),
        ("मूर्ख", "मूर्खों"),
        ("கழுத", "கழுதை"),
        ("โง", "โง่"),
        ("--", "anything -- at all"),
    ],
)
def test_does_not_match(term, text):
    assert Matcher([term]).found(text) == Matcher([term]).spans(text) == []


@given(
    st.lists(
        st.sampled_from([*"ab AB#@_-'.&;/\u200c\u0301\u064e\x1c\n笨يا´ﷺ…", "&amp;", "www."]) | st.characters()
    ).map("".join)
)
def test_the_quick_way_and_the_spans_agree(text):
    matcher = Matcher(["a", "a b", "ab", "笨", "ی", "&", "."])
    assert {match.term for match in matcher.spans(text)} == set(matcher.found(text))
    assert "".join(piece for piece, _ in matcher.pieces(text)) == text


def test_words_stay_whole():
    assert token_line("நான் வருகிறேன், Don't").split() == ["நான்", "வருகிறேன்", ",", "don't"]


def test_copies_and_retweets_share_a_hash():
    assert text_hash("Nice  day") == text_hash("nice day\n") == text_hash("RT @a: RT @b: nice day")
    assert text_hash("يك روز") == text_hash("یک\u200cروز")
    assert len({text_hash(text) for text in ("nice day", "nice day?", "😀", "😡", "RT @a:", "RT @b:")}) == 6


def clusters(texts):
    finder = NearCopies()
    finder.add(texts[:1])
    finder.add(texts[1:])
    return finder.clusters(np.arange(len(texts))).tolist()


def test_near_copies():
    long = "the council has once again put off the vote on the new bridge over the river"
    assert clusters([long, f"@a {long}! https://example.org/1", f"{long} #news", long[:-4] + "…"]) == [0] * 4
    assert clusters(["@a you are kind", "@b You are kind!", "you are kind fool", "you are kind 🤡"]) == [0, 0, 2, 3]
    assert clusters(["@a", "@b", "...", ""]) == [0, 1, 2, 3]


def test_near_copies_are_those_that_comparing_every_pair_finds():
    lots, texts = random.Random(1), []
    for _ in range(100):
        text = [f"w{lots.randrange(500)}" for _ in range(lots.randint(10, 40))]
        other = [f"x{lots.random()}"[3:] if lots.random() < 0.05 else word for word in text]
        texts += [text, other]
    pairs = [set(pairwise(text)) for text in texts]
    expected = {
        (a, b) for a, b in combinations(range(200), 2) if len(pairs[a] & pairs[b]) >= 0.8 * len(pairs[a] | pairs[b])
    }
    found = clusters([" ".join(text) for text in texts])
    assert 30 < len(expected) < 90
    assert {(a, b) for a, b in combinations(range(200), 2) if found[a] == found[b]} == expected
