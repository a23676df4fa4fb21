import json

from hypothesis import given
from hypothesis import strategies as st

from collection.files.nesting import DEEPEST, Nesting


@given(st.text('[]{}"\\ué'), st.integers(DEEPEST - 1, DEEPEST + 1), st.integers(1, 9))
def test_depth_is_exact_whatever_the_strings_hold_and_wherever_a_chunk_ends(text, depth, size):
    value = text
    for level in range(depth):
        value = {text: value} if level % 2 else [text, value]
    content, nesting = json.dumps(value).encode(), Nesting()
    verdicts = [nesting.too_much(content[at : at + size]) for at in range(0, len(content), size)]
    assert (any(verdicts), nesting.depth) == (depth > DEEPEST, 0)
