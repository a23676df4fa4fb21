"""Hours worked, by person and day, from the times of their answers."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta
from typing import Any

from django.db import connection
from django.db.models import FloatField, Func, Value
from django.db.models.functions import Coalesce
from django.utils import timezone
lazy import numpy as np

from annotation.gold.tables import Table
from annotation.models import Annotator, Assignment
from annotation.quality.agreement import names_in
from tiebreak.projects.audit import record
from tiebreak.projects.models import Project
lazy from annotation.agreement.coefficients import Array

KINDS = ("votes", "skips", "adjudications")
COLUMNS = ("annotator", "date", "hours", "hours_on_screen", *KINDS, "first", "last")
LONGEST_PAUSE_S = 300  # a longer one is a break; nor does one post count for more than this


class Epoch(Func):
    """A time as seconds since 1970, which is several times quicker to read than a datetime."""

    template, output_field = "CAST(EXTRACT(EPOCH FROM %(expressions)s) AS double precision)", FloatField()

    def as_sqlite(self, compiler: Any, connection: Any, **more: Any) -> Any:
        whole = "ROUND((julianday(substr(%(expressions)s, 1, 19)) - 2440587.5) * 86400)"
        return self.as_sql(compiler, connection, template=f"{whole} + substr(%(expressions)s, 20)", **more)


def seconds_worked(at: Array, on_screen: Array) -> float:
    """Answers given offline arrive all at once, so a sitting lasts at least as long as its posts were on screen."""
    first = np.flatnonzero(np.diff(at, prepend=-np.inf) > LONGEST_PAUSE_S)
    last = np.append(first[1:], len(at)) - 1
    return float(np.maximum(at[last] - at[first] + on_screen[first], np.add.reduceat(on_screen, first)).sum())


def _actions(person: Annotator) -> Array:
    """A row for each, in order: its time, its seconds on screen, and its place in `KINDS`.

    Practice, control and withdrawn votes were work too. Imported votes, which have no guidelines, were not.
    """
    votes = person.votes.filter(revision=1, guideline__gt=0)
    skips = person.assignments.filter(state=Assignment.State.SKIPPED, answered_at__isnull=False)
    rows = votes.values_list(Epoch("created_at"), Coalesce("seconds", 0.0), Value(0)).union(
        skips.values_list(Epoch("answered_at"), Value(0.0), Value(1)),
        person.adjudications.values_list(Epoch("created_at"), Value(0.0), Value(2)),
        all=True,
    )
    with connection.cursor() as cursor:
        cursor.execute(*rows.query.sql_with_params())
        actions: Array = np.fromiter(cursor, np.dtype((float, 3)))
    actions[:, 1] = actions[:, 1].clip(max=LONGEST_PAUSE_S)
    return actions[np.lexsort((actions[:, 1], actions[:, 0]))]


def hours_table(project: Project, named: bool) -> Table:
    record(project, "export", "Exported the hours worked.")
    return Table(COLUMNS, _days(project, named))


def _days(project: Project, named: bool) -> Iterator[dict[str, Any]]:
    zone = timezone.get_current_timezone()
    names = names_in(project, named)
    for person in sorted(project.annotators.filter(pk__in=names), key=lambda person: names[person.pk]):
        actions = _actions(person)
        times, start = actions[:, 0].copy(), 0
        while start < len(times):
            first = datetime.fromtimestamp(times[start], zone)
            midnight = datetime.combine(first.date() + timedelta(1), time(), zone)
            end = max(int(times.searchsorted(midnight.timestamp())), start + 1)
            at, on_screen, kinds = actions[start:end].T
            yield {
                "annotator": names[person.pk],
                "date": first.date().isoformat(),
                "hours": round(seconds_worked(at, on_screen) / 3600, 4),
                "hours_on_screen": round(float(on_screen.sum()) / 3600, 4),
                **{kind: int((kinds == place).sum()) for place, kind in enumerate(KINDS)},
                "first": f"{first:%H:%M}",
                "last": f"{datetime.fromtimestamp(at[-1], zone):%H:%M}",
            }
            start = end
