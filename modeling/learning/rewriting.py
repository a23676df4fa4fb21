"""Steps that change the texts themselves: spelling correction, and easy data augmentation (EDA)."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import regex
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
lazy from symspellpy import SymSpell, Verbosity

from modeling.learning.ngrams import Array
from modeling.learning.texts import Texts
from modeling.learning.vectors import train_vectors

WORD = regex.compile(r"(?<![@#/.\w])\p{L}[\p{L}\p{M}\u200c]{3,29}(?!\w)")
KNOWN_FROM = 3  # occurrences in the training text
EDA_SHARE = 0.1  # of a post's words, as Wei and Zou advise
NEIGHBOURS = 5

Synonyms = Callable[[str], Sequence[str]]


class Speller:
    """Moves a rare word to a common one a single edit away.

    The dictionary is the training text, so it suits any language and leaves the corpus's own swear words alone.
    """

    def __init__(self, texts: Texts) -> None:
        counts = Counter(chain.from_iterable(WORD.findall(text.lower()) for text in texts.strings()))
        self.dictionary = "\n".join(f"{word} {count}" for word, count in counts.items() if count >= KNOWN_FROM)

    def correct(self, texts: Texts) -> Texts:
        checker = SymSpell(max_dictionary_edit_distance=1)
        for word, count in map(str.split, self.dictionary.splitlines()):
            checker.create_dictionary_entry(word, int(count))

        @cache
        def corrected(word: str) -> str:
            found = checker.lookup(word.lower(), Verbosity.TOP)
            return str(found[0].term) if found and found[0].distance else word

        rewritten = [WORD.sub(lambda match: corrected(match[0]), text) for text in texts.strings()]
        return Texts(rewritten, texts.context, texts.groups)


def augment(texts: Texts, y: Array, seed: int) -> tuple[Texts, Array]:
    """Grow every class to the size of the largest. A variant stays in the duplicate group of its source."""
    lots, strings = random.Random(seed), texts.strings()
    synonyms = _synonyms(texts, seed)
    sizes = Counter(y.tolist())
    sources = list(range(len(y)))
    for label, size in sorted(sizes.items()):
        sources += lots.choices(np.flatnonzero(y == label).tolist(), k=max(sizes.values()) - size)
    for number, source in enumerate(sources[len(y) :]):
        words = strings[source].split()
        for _ in range(max(1, round(EDA_SHARE * len(words))) if words else 0):
            OPERATIONS[number % len(OPERATIONS)](words, synonyms, lots)
        strings.append(" ".join(words))
    return Texts(strings, texts.context, texts.groups[sources]), y[sources]


def _synonyms(texts: Texts, seed: int) -> Synonyms:
    if texts.context.thesaurus:
        thesaurus = texts.context.thesaurus()
        return lambda word: thesaurus.get(word, ())
    words, table = train_vectors([WORD.findall(text.lower()) for text in texts.strings()], 50, seed)
    numbers = {word: number for number, word in enumerate(words)}

    @cache
    def neighbours(word: str) -> list[str]:
        nearest: Any = np.argsort(-(table @ table[numbers[word]]))[: NEIGHBOURS + 1] if word in numbers else ()
        return [words[number] for number in nearest if words[number] != word]

    return neighbours


def _synonym(words: list[str], synonyms: Synonyms, lots: random.Random) -> tuple[int, str] | None:
    for place in lots.sample(range(len(words)), len(words)):
        word = words[place].lower().strip(".,!?:;\"'()")
        if word not in ENGLISH_STOP_WORDS and (choices := synonyms(word)):
            return place, lots.choice(choices)
    return None


def replace_synonym(words: list[str], synonyms: Synonyms, lots: random.Random) -> None:
    if found := _synonym(words, synonyms, lots):
        words[found[0]] = found[1]


def insert_synonym(words: list[str], synonyms: Synonyms, lots: random.Random) -> None:
    if found := _synonym(words, synonyms, lots):
        words.insert(lots.randrange(len(words) + 1), found[1])


def swap_words(words: list[str], synonyms: Synonyms, lots: random.Random) -> None:
    if len(words) > 1:
        first, second = lots.sample(range(len(words)), 2)
        words[first], words[second] = words[second], words[first]


def delete_word(words: list[str], synonyms: Synonyms, lots: random.Random) -> None:
    if len(words) > 1:
        del words[lots.randrange(len(words))]


OPERATIONS = (replace_synonym, insert_synonym, swap_words, delete_word)
