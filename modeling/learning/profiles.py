"""Preprocessing profiles: how a text becomes tokens."""

import html
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from itertools import chain
from typing import Literal

import regex
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from Stemmer import Stemmer
lazy from ftfy import fix_encoding

from collection.text.normalise import keeps_accents
from collection.text.tokens import ChunkCache, tokens

Fate = Literal["keep", "drop"]

MENTION, LINK = "@user", "url"
LETTER_RUN = regex.compile(r"(\p{L}\p{M}*)\1{2,}")
PUNCTUATION = regex.compile(r"[\p{P}\p{Sc}\p{Sm}^`]")
ARABIC_LETTER = regex.compile(r"\p{Script=Arabic}")
INDIC = frozenset({"as", "bn", "gu", "hi", "kn", "ml", "mr", "ne", "or", "pa", "si", "ta", "tcy", "te"})
FEW_STOP_WORDS = frozenset({"a", "an", "and", "the", "is", "of", "to"})


@dataclass(frozen=True)
class Profile:
    """Every profile folds case and letter variants, splits hashtags, and shortens runs of a letter to two."""

    addresses: Fate = "keep"  # mentions, retweet marks, links and e-mail addresses; kept as placeholders
    hashtags: Fate = "keep"
    emoji: Fate = "keep"
    punctuation: Fate = "keep"
    numbers: Fate = "keep"
    stop_words: Literal["keep", "drop", "drop-few"] = "keep"
    stem: bool = False
    arabic_script_only: bool = False
    repair: bool = False  # text that was decoded wrongly

    def tokenise(self, texts: Sequence[str], language: str) -> list[list[str]]:
        if self.repair:
            texts = [text if text.isascii() else fix_encoding(text) for text in texts]
        cut = _cutter(self, language.partition("-")[0]).__getitem__
        return [list(chain.from_iterable(map(cut, text.split()))) for text in texts]

    def caveats(self, language: str) -> Iterator[str]:
        if self.stem and not has_stemmer(language):
            yield "Words were not stemmed: Snowball has no stemmer for this language."
        if self.stop_words == "drop" and language.partition("-")[0] != "en":
            yield "Stop words were kept: there is a list only for English."

    def _cut(self, language: str, chunk: str) -> tuple[str, ...]:
        words = self._words(html.unescape(chunk), keeps_accents(language))
        kept = [word for word in words if word not in self._stop_words(language)]
        return tuple(map(_stemmer(language), kept) if self.stem else kept)

    def _stop_words(self, language: str) -> frozenset[str]:
        if self.stop_words == "drop" and language == "en":
            return frozenset(ENGLISH_STOP_WORDS)
        return FEW_STOP_WORDS if self.stop_words == "drop-few" else frozenset()

    def _words(self, chunk: str, accents: bool) -> Iterator[str]:
        if self.hashtags == "drop":
            chunk = chunk.partition("#")[0]
        for text, _, _, is_address in tokens(chunk, accents):
            if is_address or text in ("rt", LINK):
                fate, text = self.addresses, (MENTION if text[0] == "@" else LINK) if is_address else text
            elif text.isdecimal():
                fate = self.numbers
            elif text[0].isalnum():
                fate = "drop" if self.arabic_script_only and not ARABIC_LETTER.match(text) else "keep"
                text = LETTER_RUN.sub(r"\1\1", text)
            else:
                fate = self.punctuation if PUNCTUATION.match(text) else self.emoji
            if fate == "keep":
                yield text


@lru_cache(maxsize=8)
def _cutter(profile: Profile, language: str) -> ChunkCache[tuple[str, ...]]:
    return ChunkCache(partial(profile._cut, language))


@cache
def has_stemmer(language: str) -> bool:
    try:
        Stemmer(language.partition("-")[0])
    except KeyError:
        return False
    return True


def _stemmer(language: str) -> Callable[[str], str]:
    """A new one each time, since threads cannot share one."""
    return Stemmer(language, 0).stemWord if has_stemmer(language) else str


PROFILES = {
    "general": Profile(),
    "english": Profile(addresses="drop", punctuation="drop", stem=True),
    "persian": Profile("drop", emoji="drop", punctuation="drop", numbers="drop", arabic_script_only=True, repair=True),
    "code-mixed": Profile("drop", "drop", "drop", "drop", "drop", stop_words="drop-few"),
}
PROFILE_NAMES = [*PROFILES, "native"]


def profile_named(name: str, language: str) -> Profile:
    """`native` is the one made for the language."""
    if name == "native":
        code = language.partition("-")[0]
        name = "code-mixed" if code in INDIC else {"en": "english", "fa": "persian"}.get(code, "general")
    return PROFILES[name]
