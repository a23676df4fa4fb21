"""Narrowing an export. A row must pass every filter, and passes one by having any of its values."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from annotation.gold.records import Record
from annotation.models import Tally
from annotation.queue.resolution import SETTLED_BY
from annotation.schemes.tree import Scheme, prefixes
from collection.models import Split
from tiebreak.errors import Refusal
from tiebreak.projects.models import Project

FOR_POSTS = ("split", "arm", "source")
TITLES = {"settled_by": "how they were settled"}


@dataclass(frozen=True)
class Filters:
    split: Sequence[str] = ()
    label: Sequence[str] = ()  # a path takes in all that lies below it
    settled_by: Sequence[str] = ()
    arm: Sequence[str] = ()
    round: Sequence[str] = ()
    source: Sequence[str] = ()

    @classmethod
    def among(cls, options: Mapping[str, Any]) -> Filters:
        return cls(**{name: options.get(name) or () for name in cls.__annotations__})

    def given(self) -> dict[str, Sequence[str]]:
        return {name: values for name, values in asdict(self).items() if values}


def filter_choices(project: Project, scheme: Scheme) -> dict[str, list[str]]:
    arms = Tally.objects.filter(round__in=project.rounds.all(), kind=Tally.Kind.STATE).values_list("arm", flat=True)
    return {
        "split": list(Split.values),
        "label": list(scheme.answers),
        "settled_by": list(SETTLED_BY),
        "arm": sorted(arms.distinct()),
        "round": list(project.rounds.order_by("pk").values_list("name", flat=True)),
        "source": sorted(project.origins.values_list("name", flat=True).distinct()),
    }


def chosen_from(known: Collection[str], values: Iterable[str], name: str) -> set[str]:
    """A value that nothing could have is a slip, and must not quietly give an empty file."""
    chosen = set()
    for value in values:
        found = {value} if value in known else {one for one in known if one.casefold() == value.strip().casefold()}
        if not found:
            raise Refusal(f"There is no {name} “{value[:80]}”. There are: {', '.join(known) or 'none'}.")
        chosen |= found
    return chosen


def narrowed(
    records: Iterable[Record], filters: Filters, project: Project, scheme: Scheme, left_out: Counter[str]
) -> Iterable[Record]:
    """Checks the filters at once, and counts what they leave out as the records are read."""
    if not filters.given():
        return records
    choices = filter_choices(project, scheme)
    tests: list[tuple[str, Collection[Any], str]] = []
    for name, values in filters.given().items():
        chosen = chosen_from(choices[name], values, name.replace("_by", " by"))
        reason = f"filtered out by {TITLES.get(name, name)}"
        if name == "source":
            tests.append(("origin", set(project.origins.filter(name__in=chosen).values_list("pk", flat=True)), reason))
        elif name == "label":
            tests.append((name, {path for path in scheme.answers if chosen.intersection(prefixes(path))}, reason))
        else:
            tests.append((name, chosen, reason))

    def passing() -> Iterator[Record]:
        for record in records:
            for field, allowed, reason in tests:
                if record[field] not in allowed:
                    left_out[reason] += 1
                    break
            else:
                yield record

    return passing()
