"""How deep JSON is nested, told without parsing it: a parser's time or memory may grow with the square of the depth."""

from array import array
from itertools import accumulate

DEEPEST = 128
MOST_PARTS = 500_000  # lists and objects in one record; an empty one takes 3 characters, but 60 bytes of memory

_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_OTHERS = bytes(set(range(256)) - set(b"[{]}"))


class Nesting:
    def __init__(self, most_parts: int = MOST_PARTS) -> None:
        self.depth, self.in_string, self.escape = 0, 0, b""
        self.parts, self.most_parts = 0, most_parts

    def too_much(self, chunk: bytes) -> bool:
        """Give it the text piece by piece."""
        plain = (self.escape + chunk).replace(b"\\\\", b"").replace(b'\\"', b"")
        self.escape = b"\\" if plain.endswith(b"\\") else b""
        between_quotes = plain.split(b'"')
        steps = b"".join(between_quotes[self.in_string :: 2]).translate(_STEPS, _OTHERS)
        self.in_string = (self.in_string + len(between_quotes) - 1) % 2
        self.parts += (opened := steps.count(1))
        if self.parts > self.most_parts:
            return True
        deepest = max(accumulate(array("b", steps), initial=self.depth))
        self.depth += 2 * opened - len(steps)
        return deepest > DEEPEST


def too_nested(text: str, most_parts: int = MOST_PARTS) -> bool:
    shallow = text.count("[") + text.count("{") <= DEEPEST
    return not shallow and Nesting(most_parts).too_much(text.encode(errors="replace"))
