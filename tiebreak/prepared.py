"""SQL that is built once, for the few queries that every vote makes.

The ORM takes several times longer to build a small query than the database takes to run it. Only the SQL is kept,
never a result, so each call sees the database as it is.
"""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import cache, lru_cache, wraps
from itertools import count, islice
from random import uniform
from typing import Any, NamedTuple

from django.core.exceptions import EmptyResultSet, ObjectDoesNotExist
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.utils import CursorWrapper
from django.db.models import Model, QuerySet
from django.db.models.base import ModelState
from django.db.models.expressions import RawSQL

PLAN_LIFE_S = 40  # a plan made for a small table must not outlast a large import for long
MOST_PLANS = 300
MOST_PARAMETERS = 200  # a longer statement is bulk work, and unlikely to come again


def prepared[Row](build: Callable[..., QuerySet[Any, Row]]) -> Callable[..., list[Row]]:
    """Turn a function that returns a queryset into one that returns its rows: models, or tuples from `values_list`.

    Positional arguments are values to filter by: numbers, text, times, saved models, or a list for `__in`, never None.
    The function sees only stand-ins for them. Keyword arguments arrive as they are, and may shape the query. It runs
    once for each shape, and so must not read the clock or anything else that changes.
    """

    @lru_cache(maxsize=256)
    def statement(sizes: tuple[int, ...], **shape: Any) -> Callable[[list[Any]], list[Row]]:
        blanks = map(_Blank, count())
        stand_ins = [RawSQL(", ".join(["%s"] * size), list(islice(blanks, size))) for size in sizes]
        return _reader(build(*(each if each.params else [] for each in stand_ins), **shape))

    @wraps(build)
    def rows(*values: Any, **shape: Any) -> list[Row]:
        lists = [value if isinstance(value, list) else [value] for value in values]
        return statement(tuple(map(len, lists)), **shape)([value for each in lists for value in each])

    return rows


class _Blank(NamedTuple):
    place: int


def _reader[Row](queryset: QuerySet[Any, Row]) -> Callable[[list[Any]], list[Row]]:
    """What a queryset does when it is read, less all that is the same each time."""
    compiler: Any = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
    try:
        sql, params = compiler.as_sql()
    except EmptyResultSet:
        return lambda values: []
    columns = [column for column, *_ in compiler.select]
    converters = compiler.get_converters(columns)
    make = tuple if queryset.query.values_select else _maker(compiler.klass_info, columns, compiler.annotation_col_map)

    def read(values: list[Any]) -> list[Any]:
        connection = connections[DEFAULT_DB_ALIAS]
        filled = [_storable(values[each.place], connection) if type(each) is _Blank else each for each in params]
        return [make(row) for row in compiler.apply_converters(execute(sql, filled).fetchall(), converters)]

    return read


def _maker(layout: dict[str, Any], columns: list[Any], annotations: dict[str, int]) -> Callable[[list[Any]], Any]:
    """Makes a model and its relations from a row as unpickling would, since `__init__` is slow."""
    model = layout["model"]
    places = {columns[place].target.attname: place for place in layout["select_fields"]} | annotations
    key = places[model._meta.pk.attname]
    relations = [(each, _maker(each, columns, {})) for each in layout.get("related_klass_infos", ())]

    def make(row: list[Any]) -> Any:
        if row[key] is None:
            return None
        made = model.__new__(model)
        made.__dict__ = {name: row[place] for name, place in places.items()}
        _mark_stored(made)
        for relation, make_other in relations:
            relation["local_setter"](made, other := make_other(row))
            if other is not None:
                relation["remote_setter"](other, made)
        return made

    return make


def _mark_stored(row: Model) -> None:
    state = vars(row).setdefault("_state", ModelState())
    state.adding, state.db = False, DEFAULT_DB_ALIAS


def _storable(value: Any, connection: Any) -> Any:
    if isinstance(value, Model):
        return value.pk
    if isinstance(value, datetime):
        return connection.ops.adapt_datetimefield_value(value)
    return None if isinstance(value, int) and abs(value) >= 2**63 else value  # a number from a URL may fit no column


def save(row: Model, names: Iterable[str] | None = None) -> None:
    """Insert a new row, or update a stored one: all of it, or the named fields. It sends no signals."""
    connection, adding = connections[DEFAULT_DB_ALIAS], row.pk is None
    sql, fields = _write(type(row), adding, None if names is None else tuple(names))
    params = [field.get_db_prep_save(field.pre_save(row, adding), connection) for field in fields]
    cursor = execute(sql, params if adding else [*params, row.pk])
    if adding:
        row.pk = cursor.fetchone()[0] if connection.vendor == "postgresql" else cursor.lastrowid
        _mark_stored(row)
    elif not cursor.rowcount:
        raise ObjectDoesNotExist(f"{row!r} is no longer stored.")


@lru_cache(maxsize=256)
def _write(model: type[Model], adding: bool, names: tuple[str, ...] | None) -> tuple[str, list[Any]]:
    connection, meta = connections[DEFAULT_DB_ALIAS], model._meta
    every = [field for field in meta.concrete_fields if not field.primary_key]
    fields: list[Any] = every if names is None else [meta.get_field(name) for name in names]
    table, key, *columns = map(
        connection.ops.quote_name, (meta.db_table, *(str(each.column) for each in (meta.pk, *fields)))
    )
    if not adding:
        return f"UPDATE {table} SET {', '.join(f'{column} = %s' for column in columns)} WHERE {key} = %s", fields
    returning = f" RETURNING {key}" if connection.vendor == "postgresql" else ""
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join(['%s'] * len(columns))}){returning}", fields


def execute(sql: str, params: Sequence[Any] | Mapping[str, Any] = ()) -> CursorWrapper:
    """Run SQL that comes again and again. SQLite keeps its plans by itself, and PostgreSQL is asked to."""
    connection: Any = connections[DEFAULT_DB_ALIAS]
    cursor: CursorWrapper = connection.cursor()
    logged = connection.queries_logged  # Django's log of queries cannot show a planned one
    if connection.vendor == "postgresql" and len(params) <= MOST_PARAMETERS and not logged:
        cursor.cursor = _planning_cursor(connection, sql)
    cursor.execute(sql, params)
    return cursor


def _planning_cursor(connection: Any, sql: str) -> Any:
    """Django's own cursors write the values into the SQL, so PostgreSQL parses and plans it every time."""
    link, now = connection.connection, time.monotonic()
    if getattr(connection, "planning_link", None) is not link:
        link.prepare_threshold, link.prepared_max = 0, MOST_PLANS
        connection.planning_link, connection.cursors = link, cache(lambda _: connection.Database.Cursor(link))
        connection.planned_at, connection.share_of_life = now, uniform(0.5, 1)  # or all would plan anew at once
    if now - connection.planned_at > PLAN_LIFE_S * connection.share_of_life:
        with connection.wrap_database_errors:
            link.execute("DISCARD PLANS")
        connection.planned_at = now
    return connection.cursors(sql)
