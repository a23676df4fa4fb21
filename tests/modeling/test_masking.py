import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling.release.masking import mask

MASKED = {
    "@USER": ["@jo_99", "＠jo", "@jo.bsky.social", "@jo@example.social", "@علی_رضا", "u/jo-99", "/u/jo_99", "@jo@kim"],
    "EMAIL": ["jo@example.com", "jo.o'neil+x@mail.example.co.uk", "JO@EXAMPLE.ORG"],
    "URL": [
        *("https://example.com/a?b=@jo", "HTTP://EXAMPLE.COM", "www.example.fr", "t.co/Ab1", "pic.twitter.com/Ab1"),
        *("example.org", "jo.bsky.social", "at://did:plc:abc/app.bsky.feed.post/3k", "did:plc:abc", "t.me/jo"),
    ],
    "PHONE": [
        *("+1 (202) 555-0143", "(202) 555-0143", "202.555.0143", "555-0143", "020 7946 0958", "+442079460958"),
        *("۰۹۱۲۳۴۵۶۷۸۹", "06 12 34 56 78", "+98 912 345 6789", "1-800-555-0199"),
    ],
}


@pytest.mark.parametrize(("token", "address"), [(token, one) for token, many in MASKED.items() for one in many])
def test_an_address_is_masked_and_its_surroundings_stay(token, address):
    for frame in ("{}", "see {}.", "({})", "سلام {}، خوبی", "a\n{}\nb", '"{}"', "tel:{}!"):
        assert mask(frame.format(address)) == frame.format(token)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "what the f@ck",
            "b@stard",
            "dumb@sses",
            "meet @ 5",
            "on 2020-01-31 10:30",
            "31.01.2020",
            "2016-2020",
            "$1000000",
        ),
        *("1,234,567 people", "10 000 000", "3.14159265", "the end.So it goes", "and/or", "#Trump2020", "@USER URL"),
    ],
)
def test_other_text_is_left_alone(text):
    assert mask(text) == text


def test_numbers_in_a_list_are_each_masked():
    assert mask("555-0143/555-0144,202 555 0145") == "PHONE/PHONE,PHONE"


def test_a_handle_is_found_after_other_letters():
    assert mask("RT@jo: سلام@jo .@jo hello@kim_9 hi@KimL") == "RT@USER: سلام@USER .@USER hello@USER hi@USER"


@given(st.lists(st.sampled_from([one for many in MASKED.values() for one in many] + ["word", "سلام"]), max_size=6))
def test_nothing_of_an_address_is_left_in_a_run_of_them(parts):
    assert set(mask(" ".join(parts)).split()) <= {*MASKED, "word", "سلام"}
