"""One spelling for texts that a reader takes as the same."""

import re
import unicodedata

import xxhash

ZWNJ = "\u200c"
_STRESS_MARKS = "\u0300\u0301\u0302"  # other marks make another letter: año is not ano, and schwül is not schwul


def _folds() -> dict[str, str]:
    dropped = [
        *range(0x0610, 0x061B),  # Arabic honorifics, vowel marks and tatweel
        *range(0x064B, 0x0660),
        *range(0x06D6, 0x06EE),
        *(0x0640, 0x0670),
        *range(0x0591, 0x05BE),  # Hebrew points
        *(0x05BF, 0x05C1, 0x05C2, 0x05C7),
        *(0x0300, 0x0301, 0x0302, 0x0307),  # casefold leaves a dot behind Turkish İ
        0x093C,  # the Devanagari nukta, which most people leave out
        *(0x00AD, 0x061C, 0x200B, 0x200D, 0x200E, 0x200F, 0x2060, 0xFE0E, 0xFE0F, 0xFEFF),  # invisible
        *range(0x202A, 0x202F),
        *range(0x2066, 0x206A),
    ]
    folds = dict.fromkeys(map(chr, dropped), "")
    for plain, variants in {"ی": "يىئ", "ک": "كڪ", "ا": "أإآٱ", "ه": "ةۀہە", "و": "ؤ", "'": "’‘ʼ", '"': "“”"}.items():
        folds |= dict.fromkeys(variants, plain)
    folds |= {chr(zero + digit): str(digit) for zero in (0x0660, 0x06F0) for digit in range(10)}
    folds |= {chillu: consonant + "\u0d4d" for chillu, consonant in zip("ൺൻർൽൾൿ", "ണനരലളക", strict=True)}
    for letter in map(chr, range(0x00C0, 0x0400)):
        base, *marks = list(unicodedata.normalize("NFD", letter))
        if marks and all(mark in _STRESS_MARKS for mark in marks):
            folds[letter] = base
    return folds


_FOLDS = _folds()
_FOLDED = re.compile(f"[{''.join(_FOLDS)}]")  # far quicker than str.translate, as most letters stay
_FOLDED_BUT_ACCENTS = re.compile(f"[{''.join(letter for letter in _FOLDS if letter >= chr(0x0400))}]")
_PERSIAN_ZWNJ = re.compile(f"{ZWNJ}(?<=[\u0600-\u06ff]{ZWNJ})")
_RETWEET = re.compile(r"(?:rt @\w+:? )+")


def keeps_accents(language: str) -> bool:
    """In Vietnamese an accent makes another word: chó is a dog, and cho is to give."""
    return language.lower().partition("-")[0] == "vi"


def fold(text: str, accents: bool = False) -> str:
    """Remove case, letter variants, tatweel, diacritics and invisible marks. Spaces and the non-joiner stay."""
    if text.isascii():
        return text.lower()
    folded = _FOLDED_BUT_ACCENTS if accents else _FOLDED
    return folded.sub(lambda found: _FOLDS[found[0]], unicodedata.normalize("NFKC", text).casefold())


def normalise(text: str, accents: bool = False) -> str:
    """Fold, and leave single spaces. The non-joiner counts as a space in Arabic script, and as nothing in others."""
    text = fold(text, accents)
    if ZWNJ in text:
        text = _PERSIAN_ZWNJ.sub(" ", text).replace(ZWNJ, "")
    return " ".join(text.split())


def text_hash(text: str) -> int:
    """Equal for texts that are equal once normalised, and for their retweets. It fits a signed 64-bit column."""
    text = normalise(text)
    if text.startswith("rt @") and (mark := _RETWEET.match(text)):
        text = text[mark.end() :]
    return xxhash.xxh3_64_intdigest(text.encode(errors="replace")) >> 1
