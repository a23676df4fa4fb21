"""Finding whole words and phrases in one pass, however many there are."""

from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick

from collection.text.normalise import keeps_accents
from collection.text.tokens import token_line, tokens


class Match(NamedTuple):
    start: int
    end: int
    term: str


class Matcher:
    """Of terms that differ only in spelling, the first stands for all."""

    def __init__(self, terms: Iterable[str], language: str = "") -> None:
        self._accents = keeps_accents(language)
        by_line: dict[str, str] = {}
        for term in terms:
            by_line.setdefault(token_line(term, self._accents), term)
        by_line.pop(" ", None)
        self.terms = list(by_line.values())
        self._automaton = AhoCorasick(list(by_line))

    def numbers(self, text: str) -> set[int]:
        """Which of `terms` the text holds."""
        line = token_line(text, self._accents)
        return {found[0] for found in self._automaton.find_matches_as_indexes(line, overlapping=True)}

    def found(self, text: str) -> list[str]:
        return [self.terms[number] for number in sorted(self.numbers(text))]

    def spans(self, text: str) -> list[Match]:
        """Every match in order, overlapping ones too. `text[start:end]` is what the author wrote."""
        cut = list(tokens(text, self._accents))
        line = " " + "".join(f"{token.text} " for token in cut)
        after_space = {at: n for n, at in enumerate(accumulate((len(token.text) + 1 for token in cut), initial=0))}
        matches = set()
        for number, start, end in self._automaton.find_matches_as_indexes(line, overlapping=True):
            held = cut[after_space[start] : after_space[end - 1]]
            matches.add(Match(min(token.start for token in held), held[-1].end, self.terms[number]))
        return sorted(matches)

    def pieces(self, text: str) -> list[tuple[str, bool]]:
        """The whole text in pieces, each with whether it lies in a match."""
        runs: list[list[int]] = []
        for start, end, _ in self.spans(text):
            if runs and start <= runs[-1][1]:
                runs[-1][1] = max(runs[-1][1], end)
            else:
                runs.append([start, end])
        edges = [0, *(edge for run in runs for edge in run), len(text)]
        cuts = enumerate(pairwise(edges))
        return [(text[start:end], n % 2 == 1) for n, (start, end) in cuts if start < end]
