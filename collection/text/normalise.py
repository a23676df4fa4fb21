import unicodedata

import xxhash


def normalise(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def text_hash(text: str) -> int:
    """Equal for texts that are equal once normalised. It fits a signed 64-bit column."""
    return xxhash.xxh3_64_intdigest(normalise(text).encode()) >> 1
