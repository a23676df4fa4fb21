"""Cutting text into words. Python's `\\w` will not do: it cuts at Indic vowel signs and at the non-joiner."""

import html
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import regex

from collection.text.normalise import fold, normalise

_UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー]&&\p{L}]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_INSIDE = rf"[{_LETTER}\p{{M}}\p{{Cf}}]"
_WORD = rf"{_UNSPACED}\p{{M}}*|{_LETTER}{_INSIDE}*(?:(?<=[nN])['’][tT]\b)?"
_HOST = r"[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){0,5}"
_REST = r"[^\s，。！？、「」]"
_ADDRESS = (
    rf"(?i:https?://|www\.){_REST}+"
    rf"|{_HOST}\.(?:[a-z]{{2,6}}/{_REST}+|(?:com|org|net)\b)"  # a link without its scheme
    rf"|[A-Za-z0-9._+-]{{1,64}}@{_HOST}\.[a-z]{{2,}}"
    rf"|(?<![A-Za-z0-9])(?:[@＠]|/?u/)[{_INSIDE}_]+(?:[.@-][A-Za-z0-9_]+)*"
)
_TOKENS = regex.compile(
    rf"(?P<address>{_ADDRESS})|(?P<entity>&#?[A-Za-z0-9]{{2,8}};)|(?P<word>{_WORD})|[^\s\p{{M}}\p{{Cf}}]", regex.V1
)
_HUMP = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})|(?<=\p{L})(?=\p{N})|(?<=\p{N})(?=\p{L})")
_PLAIN_WORD = re.compile("[A-Za-z0-9\u0621-\u063a\u0641-\u064aپچژکگی]+")  # most chunks, which need no cutting
_JOINERS = frozenset("-‐–_#'")  # they part words, but not a phrase


class Token(NamedTuple):
    text: str  # normalised
    start: int
    end: int
    is_address: bool = False  # a mention, a URL or an e-mail address


def tokens(text: str, accents: bool = False) -> Iterator[Token]:
    """What terms and searches are matched against: words, whole addresses, and single emoji and punctuation marks."""
    for found in _TOKENS.finditer(text):
        raw, (start, end) = found[0], found.span()
        if found.lastgroup == "address":
            yield Token(normalise(raw).replace(" ", "").rstrip(".,:;!?)"), start, end, True)
            continue
        if found.lastgroup == "word" and start and text[start - 1] == "#" and len(parts := _HUMP.split(raw)) > 1:
            at = start
            for part in parts:  # #BigFool holds big, fool and bigfool
                yield Token(normalise(part, accents), at, at + len(part))
                at += len(part)
        for part in normalise(html.unescape(raw) if found.lastgroup == "entity" else raw, accents).split():
            if part not in _JOINERS:
                yield Token(part, start, end)


class ChunkCache[T](dict[str, T]):
    """Remembers a function of the chunks between spaces. Most chunks recur, so most text costs only look-ups."""

    MOST, LONGEST = 300_000, 40

    def __init__(self, work_out: Callable[[str], T]) -> None:
        self.work_out = work_out

    def __missing__(self, chunk: str) -> T:
        value = self.work_out(chunk)
        if len(chunk) <= self.LONGEST:
            if len(self) >= self.MOST:
                self.clear()
            self[chunk] = value
        return value


def _spell(accents: bool, chunk: str) -> str:
    if _PLAIN_WORD.fullmatch(chunk):
        return f"{fold(chunk)} "
    return "".join([f"{token.text} " for token in tokens(chunk, accents)])


_spellings = {accents: ChunkCache(partial(_spell, accents)) for accents in (False, True)}


def token_line(text: str, accents: bool = False) -> str:
    """The tokens, each between single spaces. One line holds another just where its text holds those whole words."""
    return " " + "".join(map(_spellings[accents].__getitem__, text.split()))
