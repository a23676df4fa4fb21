"""A scheme and its labels. A label is a path of answer codes, such as `OFF/TIN/IND`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tiebreak.errors import Refusal

MOST_LEVELS = 6
MOST_ANSWERS = 500
CODE = re.compile(r"[^\s/]{1,30}")


@dataclass(frozen=True)
class Answer:
    code: str
    title: str
    definition: str
    examples: tuple[str, ...]
    offensive: bool  # holds for all that lies below it
    then: "Question | None"


@dataclass(frozen=True)
class Question:
    text: str
    answers: tuple[Answer, ...]
    ordered: bool


@dataclass(frozen=True)
class Scheme:
    data: dict[str, Any]  # as written in YAML, and as stored
    root: Question

    @classmethod
    def parse(cls, data: Any) -> "Scheme":
        return cls(data, _question(data, "", iter(range(MOST_ANSWERS))))

    @cached_property
    def answers(self) -> dict[str, Answer]:
        """Every path, whole or partial, in the order of the tree."""

        def walk(question: Question, prefix: str) -> Iterator[tuple[str, Answer]]:
            for answer in question.answers:
                yield prefix + answer.code, answer
                if answer.then:
                    yield from walk(answer.then, f"{prefix}{answer.code}/")

        return dict(walk(self.root, ""))

    @cached_property
    def leaves(self) -> list[str]:
        return [path for path, answer in self.answers.items() if not answer.then]

    @cached_property
    def levels(self) -> list[str]:
        """Each level's name: A, B, C and so on."""
        return [chr(ord("A") + level) for level in range(max(path.count("/") for path in self.answers) + 1)]

    def paths_at(self, level: int) -> list[str]:
        """The classes of a level, counted from 0."""
        return [path for path in self.answers if path.count("/") == level]

    def question_after(self, path: str) -> Question | None:
        return self.answers[path].then if path else self.root

    def is_offensive(self, path: str) -> bool:
        return any(self.answers[prefix].offensive for prefix in prefixes(path))

    def require_leaf(self, label: str) -> None:
        if label not in self.answers:
            raise Refusal(f"“{label[:80]}” is not a label of this scheme. Choose from {', '.join(self.leaves)}.")
        if question := self.answers[label].then:
            codes = ", ".join(answer.code for answer in question.answers)
            raise Refusal(f"“{label}” is not a whole label: it goes on with one of {codes}.")


def prefixes(path: str) -> list[str]:
    """`OFF/TIN` gives `OFF` and `OFF/TIN`."""
    codes = path.split("/") if path else []
    return ["/".join(codes[: length + 1]) for length in range(len(codes))]


def _question(data: Any, path: str, allowance: Iterator[int]) -> Question:
    place = f"The question after {path}" if path else "The scheme"
    if not isinstance(data, dict) or not isinstance(data.get("question"), str):
        raise Refusal(f"{place} needs a `question` and a list of `answers`.")
    if not isinstance(data.get("answers"), list) or len(data["answers"]) < 2:
        raise Refusal(f"{place} needs a list of at least two `answers`.")
    if len(prefixes(path)) >= MOST_LEVELS:
        raise Refusal(f"A scheme has at most {MOST_LEVELS} levels.")
    answers = tuple(_answer(answer, path, place, allowance) for answer in data["answers"])
    if len({answer.code.casefold() for answer in answers}) < len(answers):
        raise Refusal(f"{place} has two answers with the same code.")
    return Question(data["question"], answers, data.get("ordered") is True)


def _answer(data: Any, path: str, place: str, allowance: Iterator[int]) -> Answer:
    if next(allowance, None) is None:
        raise Refusal(f"A scheme has at most {MOST_ANSWERS} answers.")
    code = data.get("code") if isinstance(data, dict) else None
    if not isinstance(code, str) or not CODE.fullmatch(code):
        raise Refusal(
            f"{place} has an answer without a usable `code`: up to 30 characters, no space or slash, as text."
        )
    below = _question(data, f"{path}/{code}".lstrip("/"), allowance) if "answers" in data else None
    return Answer(
        code,
        str(data.get("title") or code),
        str(data.get("definition") or ""),
        tuple(map(str, data.get("examples") or ())),
        data.get("offensive") is True,
        below,
    )
