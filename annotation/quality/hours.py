"""Hours worked, by person and day, from the times of their answers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple

from django.utils import timezone

from annotation.gold.tables import Table
from annotation.models import Annotator, Assignment
from annotation.quality.agreement import names_in
from tiebreak.projects.models import Project

COLUMNS = ("annotator", "date", "hours", "hours_on_screen", "votes", "skips", "adjudications", "first", "last")
LONGEST_PAUSE_S = 300  # a longer one is a break; nor does one post count for more than this


class Action(NamedTuple):
    at: datetime
    kind: str
    seconds: float = 0  # on screen


def seconds_worked(actions: Sequence[Action]) -> float:
    """Answers given offline arrive all at once, so a sitting lasts at least as long as its posts were on screen."""
    sittings: list[list[Action]] = []
    for action in actions:
        if not sittings or (action.at - sittings[-1][-1].at).total_seconds() > LONGEST_PAUSE_S:
            sittings.append([])
        sittings[-1].append(action)
    return sum(
        max((sitting[-1].at - sitting[0].at).total_seconds() + sitting[0].seconds, sum(a.seconds for a in sitting))
        for sitting in sittings
    )


def _actions(person: Annotator) -> list[Action]:
    """Practice, control and withdrawn votes were work too. Imported votes, which have no guidelines, were not."""
    votes = person.votes.filter(revision=1, guideline__gt=0).values_list("created_at", "seconds")
    skips = person.assignments.filter(state=Assignment.State.SKIPPED).values_list("answered_at", flat=True)
    return sorted(
        [Action(at, "votes", min(seconds or 0, LONGEST_PAUSE_S)) for at, seconds in votes]
        + [Action(at, "skips") for at in skips if at]
        + [Action(at, "adjudications") for at in person.adjudications.values_list("created_at", flat=True)]
    )


def hours_table(project: Project, named: bool) -> Table:
    return Table(COLUMNS, _days(project, named))


def _days(project: Project, named: bool) -> Iterator[dict[str, Any]]:
    zone = timezone.get_current_timezone()
    names = names_in(project, named)
    for person in sorted(project.annotators.filter(pk__in=names), key=lambda person: names[person.pk]):
        for day, group in groupby(_actions(person), lambda action: action.at.astimezone(zone).date()):
            actions = list(group)
            kinds = Counter(action.kind for action in actions)
            yield {
                "annotator": names[person.pk],
                "date": day.isoformat(),
                "hours": round(seconds_worked(actions) / 3600, 4),
                "hours_on_screen": round(sum(action.seconds for action in actions) / 3600, 4),
                **{kind: kinds[kind] for kind in ("votes", "skips", "adjudications")},
                "first": f"{actions[0].at.astimezone(zone):%H:%M}",
                "last": f"{actions[-1].at.astimezone(zone):%H:%M}",
            }
