"""What is compared: which votes on an item meet at a level, and in which classes they fall."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial

from annotation.schemes.tree import Scheme, prefixes
from tiebreak.errors import Refusal

Votes = tuple[tuple[int, str], ...]  # how many votes each label or class has on one item
Places = dict[str, tuple[str, str]]  # for each label that counts, its group and its class
WHOLE, GRADE = "whole", "grade"


@dataclass
class Level:
    """A level of the scheme, or another way to compare votes: by one question, by whole path or by derived grade."""

    name: str
    title: str
    classes: list[str]
    ordered: bool
    sort: Callable[[Iterable[str]], Places]

    def __post_init__(self) -> None:
        # The same few patterns come again in every week and pair.
        self.groups, self.compare = cache(self._groups), cache(self._compare)

    @property
    def heading(self) -> str:
        return self.title if self.name in (WHOLE, GRADE) else f"Level {self.name}"

    def class_of(self, label: str) -> str | None:
        return next((name for _, name in self.sort([label]).values()), None)

    def _groups(self, votes: Votes) -> list[Votes]:
        """The votes on an item that can be compared with each other, by class."""
        places = self.sort(label for _, label in votes)
        groups: dict[str, Counter[str]] = defaultdict(Counter)
        for count, label in votes:
            if label in places:
                group, name = places[label]
                groups[group][name] += count
        return [tuple((group[name], name) for name in sorted(group)) for group in groups.values() if group.total() > 1]

    def _compare(self, one: str, other: str) -> tuple[str, str] | None:
        """The classes of two labels, if they meet at this level."""
        places = self.sort((one, other))
        if one in places and other in places and places[one][0] == places[other][0]:
            return places[one][1], places[other][1]
        return None


def scheme_levels(scheme: Scheme) -> list[Level]:
    return [_level(scheme, name, scheme.paths_at(depth)) for depth, name in enumerate(scheme.levels)]


def other_levels(scheme: Scheme) -> list[Level]:
    """The whole path, each question that shares its level with others, and the derived grade."""
    ordered = scheme.root.ordered and len(scheme.levels) == 1
    levels = [Level(WHOLE, "Whole path", scheme.leaves, ordered, partial(_whole_paths, scheme))]
    for depth, name in enumerate(scheme.levels):
        paths = scheme.paths_at(depth)
        if len(parents := _parents(paths)) > 1:
            for parent in parents:
                answers = [path for path in paths if path.startswith(f"{parent}/")]
                levels.append(_level(scheme, f"{name} after {parent}", answers))
    if scheme.derived:
        name, grades = scheme.derived.name.capitalize(), list(scheme.derived.grades)
        levels.append(Level(GRADE, name, grades, True, partial(_grades, scheme)))
    return levels


def distinct_levels(scheme: Scheme) -> list[Level]:
    """All of them, except a whole path that would only repeat the scheme's one level."""
    return scheme_levels(scheme) + other_levels(scheme)[0 if scheme.levels[1:] else 1 :]


def level_named(scheme: Scheme, name: str) -> Level:
    levels = {level.name: level for level in scheme_levels(scheme) + other_levels(scheme)}
    if name not in levels:
        raise Refusal(f"There is no level “{name[:80]}”. There are: {', '.join(levels)}.")
    return levels[name]


def _parents(paths: list[str]) -> list[str]:
    return list(dict.fromkeys(path.rpartition("/")[0] for path in paths))


def _level(scheme: Scheme, name: str, paths: list[str]) -> Level:
    questions = [question for parent in _parents(paths) if (question := scheme.question_after(parent))]
    places = {
        label: (path.rpartition("/")[0], path) for label in scheme.answers for path in prefixes(label) if path in paths
    }
    title = questions[0].text if len(questions) == 1 else f"{len(questions)} questions together"
    ordered = len(questions) == 1 and questions[0].ordered
    return Level(name, title, paths, ordered, lambda labels: {x: places[x] for x in labels if x in places})


def _whole_paths(scheme: Scheme, labels: Iterable[str]) -> Places:
    """An imported vote may stop short. Votes that go on from there are cut to it, since it does not dispute them."""
    given = [label for label in labels if label in scheme.answers]
    return {label: ("", next(path for path in prefixes(label) if path in given)) for label in given}


def _grades(scheme: Scheme, labels: Iterable[str]) -> Places:
    return {label: ("", grade) for label in labels if label in scheme.answers and (grade := scheme.grade_of(label))}
