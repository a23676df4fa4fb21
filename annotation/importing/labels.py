"""From the values in a file to the scheme's labels. It knows nothing of Django."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping

from annotation.schemes.tree import Scheme, deeper
from collection.files.rows import DoubtfulRow
from tiebreak.errors import Refusal

NO_ANSWER = {"", "null", "na", "n/a", "#n/a", "none", "nan", "-"}


class UnknownLabel(DoubtfulRow):
    pass


def shown(value: str) -> str:
    """With the wrong column, a value may be a post, which must not reach a job's record."""
    return f"“{value}”" if len(value) <= 60 and value.count(" ") < 3 and value.isprintable() else "a long text"


def _plain(value: str) -> str:
    """As people and pandas write it: `off / tin`, `NOT.` and `1.0`."""
    value = re.sub(r"\s*([/:])\s*", r"\1", " ".join(unicodedata.normalize("NFKC", value).casefold().split()))
    return re.sub(r"(?<=\d)[.,]0+$|(?<=\w)\.$", "", value)


class LabelReader:
    """A value is a path or one answer, in any case. `mapping` has keys `VALUE` or `COLUMN:VALUE`."""

    def __init__(self, scheme: Scheme, mapping: Mapping[str, str]) -> None:
        self.scheme = scheme
        self._endings = defaultdict(list)
        for path in scheme.answers:
            codes = _plain(path).split("/")
            for start in range(len(codes)):
                self._endings["/".join(codes[start:])].append(path)
        self._mapping = {_plain(value): _plain(label) for value, label in mapping.items()}
        for label in mapping.values():
            if label and _plain(label) not in self._endings:
                raise Refusal(f"Nothing can be mapped to “{label}”. The labels are: {', '.join(scheme.answers)}.")
        self._read: dict[tuple[tuple[str, str], ...], str] = {}

    def learn_titles(self) -> None:
        """Other tools show people an answer's title, or flatten its path, as in `OFF-TIN-IND`."""
        codes = set(self._endings)
        for path, answer in self.scheme.answers.items():
            titles = (answer.title, *(answer.title.replace(" ", joint) for joint in "_-"))
            for name in map(_plain, (*titles, *(path.replace("/", joint) for joint in "-_ ."))):
                if name not in codes and path not in self._endings[name]:
                    self._endings[name].append(path)

    def is_mapped(self, column: str, value: str) -> bool:
        return not self._mapping.keys().isdisjoint((_plain(f"{column}:{value}"), _plain(value)))

    def path(self, answers: tuple[tuple[str, str], ...]) -> str:
        """The label that these columns and values give, level by level; empty if they give none."""
        if answers not in self._read:
            path = ""
            for column, value in answers:
                path = self._follow(path, column, value)
            self._read[answers] = path
        return self._read[answers]

    def meanings(self, column: str, value: str) -> list[str] | None:
        """The paths that a value may stand for. None if it is no answer at all."""
        plain = _plain(value[:500])
        mapped = self._mapping.get(_plain(f"{column}:{value}"), self._mapping.get(plain, plain))
        return self._endings.get(mapped) or (None if mapped in NO_ANSWER else [])

    def unknown(self, answers: Iterable[tuple[str, str]]) -> list[str]:
        return sorted({value for column, value in set(answers) if self.meanings(column, value) == []})

    def _follow(self, path: str, column: str, value: str) -> str:
        meanings = self.meanings(column, value)
        if meanings is None:
            return path
        if not meanings:
            raise UnknownLabel(f"Column {shown(column)} holds {shown(value)}, which is not a label of this scheme.")
        fitting = [longer for meaning in meanings if (longer := deeper(path, meaning))]
        if not fitting:
            raise DoubtfulRow(f"{shown(value)} in column {shown(column)} cannot follow {path} in this scheme.")
        fitting = [longer for longer in fitting if longer != path] or [path]
        nearest = [longer for longer in fitting if longer.rpartition("/")[0] == path] or fitting
        if len(nearest) > 1:
            raise DoubtfulRow(f"{shown(value)} may mean {' or '.join(nearest)}; --map settles which.")
        return nearest[0]
