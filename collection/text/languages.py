"""Telling a post's language: the platform's tag first, then a detector."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

lazy import pycld2

OLD_CODES = {"iw": "he", "in": "id", "ji": "yi", "jw": "jv", "nb": "no", "fil": "tl", "pes": "fa", "prs": "fa"}
UNDECIDED = {"un", "und", "xx", "mul"}

# What says nothing about the language, and the characters that the detector refuses.
_NONCHARACTERS = "".join(chr(plane + last) for plane in range(0, 0x110000, 0x10000) for last in (0xFFFE, 0xFFFF))
NOISE = re.compile(rf"https?://\S+|@[\w.@-]+|[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef{_NONCHARACTERS}]")

# The commonest function words, less those that a neighbour in the same script uses as much.
FUNCTION_WORDS = {
    "ar": "في من على أن إلى عن ما لا هذا مع التي كل",
    "de": "und der die das ist nicht ich zu den mit ein auf",
    "en": "the and to of a in is that it for you i",
    "es": "de que y el la en a los no es por un",
    "fa": "و که در به از را این با هم اما یا برای",
    "fr": "de et le la les des que est un pas en je",
    "hi": "और के है में की को से का नहीं कि भी पर",
    "id": "yang dan di ini itu ke dari dengan untuk tidak ada aku",
    "it": "di e che il la non un per è in a con",
    "kn": "ಮತ್ತು ಈ ಒಂದು ಎಂದು ಆ ಅಂತ ಇದು ಆದರೆ ಇಲ್ಲ ನಾನು",
    "ml": "ഒരു ഈ ആ എന്ന് ആണ് ഇത് അത് ഞാൻ പക്ഷേ ഇല്ല",
    "pt": "de que e o a do da não em um para com",
    "ru": "и в не на что я с а это как но по",
    "ta": "ஒரு இந்த என்று அந்த இது தான் மற்றும் என்ன நான் ஆனால்",
    "tr": "ve bir bu da de için ne çok ama ile gibi mi",
    "ur": "اور کے ہے میں کی سے کو کا نہیں کہ بھی ہیں",
}


@lru_cache(1000)
def primary(tag: str) -> str:
    """`fa` for `fa-IR`, and nothing for a tag that names no language."""
    code = tag.strip().lower().replace("_", "-").partition("-")[0]
    known = 2 <= len(code) <= 3 and code.isascii() and code.isalpha() and code not in UNDECIDED
    return OLD_CODES.get(code, code) if known else ""


def best_tag(tags: Iterable[str], wanted: str = "") -> str:
    codes = [code for tag in tags if (code := primary(tag))]
    return wanted if wanted in codes else next(iter(codes), "")


@cache
def detectable() -> set[str]:
    return {primary(code) for name, code in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES}


def language_of(text: str, tag: str) -> str:
    """By its tag, or else the detector's best guess."""
    return primary(tag) or _detected(text, best_effort=True)[0]


def _detected(text: str, best_effort: bool) -> tuple[str, bool]:
    sure, _, guesses = pycld2.detect(NOISE.sub(" ", text), isPlainText=True, bestEffort=best_effort)
    return primary(guesses[0][1]), sure


def is_in(language: str, text: str, tag: str, detect: bool) -> bool:
    """A tag must agree. The detector can overrule it only when sure, so that short posts are not lost."""
    if tag and tag != language:
        return False
    if not detect:
        return True
    found, sure = _detected(text, best_effort=not tag)
    return found == language or (bool(tag) and not (sure and found))
