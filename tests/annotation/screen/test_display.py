import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.display import direction_of, parts_of, present
from collection.models import Post
from tiebreak.projects.models import Project


def shown(text, terms=()):
    return "".join("▒" if kind == "term" else words for kind, words in parts_of(text, terms))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("RT @marta_k: hi @omid.", "RT @USER: hi @USER."),
        (".@marta and (@omid)", ".@USER and (@USER)"),
        ("@marta@omid @sara", "@USER @USER"),
        ("@marta@mastodon.example @omid.bsky.social hi", "@USER @USER hi"),
        ("سلام@omid و @امید", "سلام@USER و @USER"),
        ("＠marta u/omid_9 /u/sara", "@USER @USER @USER"),
        ("@marta.you clown", "@USER.you clown"),
        ("@marta-you clown", "@USER-you clown"),
        ("@martaخیلی بدی", "@USERخیلی بدی"),
        ("a b@d idea @ home, you/they", "a b@d idea @ home, you/they"),
        ("RT@marta Josh@Omid hi@sara_9 _@ali", "RT@USER Josh@USER hi@USER _@USER"),
        ("write to marta.k@example.org now", "write to @USER now"),
        ("kiss my @ss, dumb@ss B@STARD @ssara", "kiss my @ss, dumb@ss B@STARD @USER"),
        ("see @URL", "see @URL"),
    ],
)
def test_handles_are_masked_and_the_words_beside_them_stay(text, expected):
    assert shown(text) == expected


def test_terms_are_cut_out_beside_emoji_and_handles():
    assert shown("😀 bad @bad bad", [(2, 5), (3, 4), (7, 10), (11, 14)]) == "😀 ▒ @USER ▒"


@given(st.text("ab é😀س\n:/.hw"), st.lists(st.tuples(st.integers(0, 20), st.integers(1, 5)), max_size=4))
def test_nothing_but_handles_is_lost(text, spans):
    terms = [(start, start + length) for start, length in spans if start + length <= len(text)]
    assert "".join(words for _, words in parts_of(text, terms)) == text


@pytest.mark.parametrize(
    ("text", "direction"),
    [
        ("@USER @USER @USER سلام", "rtl"),
        ("RT @omid: سلام https://example.org/long/english/words URL", "rtl"),
        ("iPhone من خراب شد", "rtl"),
        ("سلام means hello in Persian", "ltr"),
        ("سلام friend", "rtl"),
        ("in film khub nabud", "ltr"),
        ("இது நல்ல படம்", "ltr"),
        ("😀 123", "ltr"),
    ],
)
def test_direction_is_that_of_the_words(text, direction):
    assert direction_of(text) == direction


@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        ({"parent": "hi"}, "hi"),
        ({"parent": ["a", "b"]}, "a\nb"),
        ({"parent": 0}, "0"),
        ({"other": "x"}, None),
        (None, None),
    ],
)
def test_only_the_context_column_is_shown(metadata, expected):
    context = present(Post(text="text", metadata=metadata), Project(context_column="parent"))["context"]
    assert (context and context["parts"][0][1]) == expected
