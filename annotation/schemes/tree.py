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
UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
GRADE_NAME = re.compile(r"[a-z][a-z0-9_]{0,29}")
EXPORT_COLUMNS = {
    *("id", "text", "label", "settled_by", "split", "arm", "round", "reason", "votes"),
    *("annotator", "kind", "guideline", "suggestion", "seconds"),
    *("post", "gold", "group", "sample", "probability", "group_size", "terms", "split_declared"),
}
ANSWER_KEYS = {"code", "title", "definition", "examples", "offensive", "question", "answers", "ordered"}
SCHEME_KEYS = {"name", "question", "answers", "ordered", "derived", "scored"}


@dataclass(frozen=True)
class Answer:
    code: str
    title: str
    definition: str
    examples: tuple[str, ...]
    offensive: bool  # holds for all that lies below it
    then: Question | None


@dataclass(frozen=True)
class Question:
    text: str
    answers: tuple[Answer, ...]
    ordered: bool


@dataclass(frozen=True)
class Derived:
    """A grade that nobody is asked for, because it follows from the label."""

    name: str
    grades: tuple[str, ...]  # from lowest to highest
    mapping: dict[str, str]  # has every leaf


@dataclass(frozen=True)
class Scheme:
    data: dict[str, Any]  # as written in YAML, and as stored
    root: Question
    derived: Derived | None = None

    @classmethod
    def parse(cls, data: Any) -> Scheme:
        scheme = cls(data, _question(data, "", iter(range(MOST_ANSWERS))))
        _require_known_keys(data, SCHEME_KEYS, "The scheme")
        _text(data, "name", "The scheme")
        if data.get("scored", "flat") != "flat":
            raise Refusal("The scheme's `scored` can only be `flat`. Leave it out to have each level scored.")
        return cls(data, scheme.root, _derived(data["derived"], scheme)) if data.get("derived") else scheme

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

    def leaves_under(self, path: str) -> list[str]:
        return [leaf for leaf in self.leaves if f"{leaf}/".startswith(f"{path}/")]

    def grade_of(self, label: str) -> str | None:
        """The derived grade. A partial label has one only if all that lies below it agrees."""
        grades = {self.derived.mapping[leaf] for leaf in self.leaves_under(label)} if self.derived else set()
        return grades.pop() if len(grades) == 1 else None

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


def deeper(one: str, other: str) -> str | None:
    """The longer of two paths, or None if they part ways."""
    short, long = sorted((one, other), key=len)
    return long if not short or f"{long}/".startswith(f"{short}/") else None


def agree(one: str, other: str) -> bool:
    """A label that stops short of another does not contradict it."""
    return deeper(one, other) is not None


def _question(data: Any, path: str, allowance: Iterator[int]) -> Question:
    place = f"The question after {path}" if path else "The scheme"
    if not isinstance(data, dict) or not _text(data, "question", place).strip():
        raise Refusal(f"{place} needs a `question` and a list of `answers`.")
    if not isinstance(data.get("answers"), list) or len(data["answers"]) < 2:
        raise Refusal(f"{place} needs at least two answers.")
    if len(prefixes(path)) >= MOST_LEVELS:
        raise Refusal(f"A scheme has at most {MOST_LEVELS} levels.")
    answers = tuple(_answer(answer, path, place, allowance) for answer in data["answers"])
    if len({answer.code.casefold() for answer in answers}) < len(answers):
        raise Refusal(f"{place} has two answers with the same code.")
    return Question(data["question"], answers, _switch(data, "ordered", place))


def _answer(data: Any, parent: str, place: str, allowance: Iterator[int]) -> Answer:
    if next(allowance, None) is None:
        raise Refusal(f"A scheme has at most {MOST_ANSWERS} answers.")
    code = data.get("code") if isinstance(data, dict) else None
    if not isinstance(code, str) or not CODE.fullmatch(code) or not _is_storable(code):
        raise Refusal(f"{place} has an answer without a usable `code`: up to 30 characters, no space or slash.")
    path = f"{parent}/{code}".lstrip("/")
    place = f"The answer {path}"
    _require_known_keys(data, ANSWER_KEYS, place)
    return Answer(
        code,
        _text(data, "title", place) or code,
        _text(data, "definition", place),
        _texts(data, "examples", place),
        _switch(data, "offensive", place),
        _question(data, path, allowance) if data.keys() & {"answers", "question", "ordered"} else None,
    )


def _derived(data: Any, scheme: Scheme) -> Derived:
    place = "The `derived` part"
    if not isinstance(data, dict) or not isinstance(data.get("mapping"), dict):
        raise Refusal(f"{place} needs a `name`, a list of `grades` and a `mapping` from labels to grades.")
    _require_known_keys(data, {"name", "grades", "mapping"}, place)
    name, grades, given = _text(data, "name", place), _texts(data, "grades", place), data["mapping"]
    if not GRADE_NAME.fullmatch(name) or name in EXPORT_COLUMNS:
        raise Refusal(f"“{name}” cannot name the derived grade: it is a new column of exports, in lower-case letters.")
    if len(grades) < 2 or len(set(grades)) < len(grades):
        raise Refusal(f"{place} needs at least two `grades`, all different.")
    for path, grade in given.items():
        if path not in scheme.answers:
            raise Refusal(f"{place} maps “{path}”, which is not in the scheme.")
        if grade not in grades:
            raise Refusal(f"{place} must give {path} one of its grades: {', '.join(grades)}.")
    mapping = {leaf: given[path] for leaf in scheme.leaves for path in prefixes(leaf) if path in given}
    if missing := [leaf for leaf in scheme.leaves if leaf not in mapping]:
        raise Refusal(f"{place} gives no grade to {', '.join(missing)}.")
    return Derived(name, grades, mapping)


def _require_known_keys(data: dict[Any, Any], known: set[str], place: str) -> None:
    if unknown := [key for key in data if key not in known]:
        raise Refusal(f"{place} has the unknown key `{unknown[0]}`. It can have: {', '.join(sorted(known))}.")


def _is_storable(value: Any) -> bool:
    return isinstance(value, str) and not UNSTORABLE.search(value)


def _text(data: dict[str, Any], key: str, place: str) -> str:
    if data.get(key) is not None and not _is_storable(data[key]):
        raise Refusal(f"{place} needs plain text as its `{key}`.")
    return data.get(key) or ""


def _texts(data: dict[str, Any], key: str, place: str) -> tuple[str, ...]:
    values = data.get(key) or []
    if not isinstance(values, list) or not all(map(_is_storable, values)):
        raise Refusal(f"{place} needs a list of texts as its `{key}`. Put quotes around one that holds a colon.")
    return tuple(values)


def _switch(data: dict[str, Any], key: str, place: str) -> bool:
    if not isinstance(data.get(key, False), bool):
        raise Refusal(f"{place} needs true or false as its `{key}`.")
    return bool(data.get(key))
