"""Bulk work that leaves room for votes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

import orjson
from django.db import connection, transaction
from django.db.models import F, Model
from django.db.models.expressions import RawSQL
from django.db.models.lookups import Exact

BATCH = 1000  # rows in one write transaction: short enough that a vote hardly waits for SQLite's lock
ROWS_IN_A_STATEMENT = 200


def batches[T](rows: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    remaining = iter(rows)
    while batch := list(islice(remaining, size)):
        yield batch


def among(values: Iterable[int] | Iterable[str]) -> Any:
    """For `field__in=`. On a long list, Django spends longer preparing each value than the database does finding it."""
    listed: list[int | str] = list(values)
    if not listed:
        return listed
    if connection.vendor == "sqlite":
        return RawSQL("SELECT value FROM json_each(%s)", [orjson.dumps(listed).decode()])
    return RawSQL(", ".join(["%s"] * len(listed)), listed)


def unindexed(field: str, value: int) -> Exact[Any]:
    """For `filter`: the field has this value. SQLite would take its index for the best, though most rows share it."""
    return Exact(F(field) + 0, value)


def insert_rows(model: type[Model], fields: Sequence[str], rows: Iterable[Sequence[Any]], **same: Any) -> None:
    """Insert plain tuples, several times faster than `bulk_create`.

    `rows` hold database-ready values for `fields`. Other fields take their value from `same`, or else their default.
    """
    by_name = {field.attname: field for field in model._meta.concrete_fields if field is not model._meta.auto_field}
    rest = [name for name in by_name if name not in fields]
    template = model(**same)
    constants = [by_name[name].get_db_prep_save(by_name[name].pre_save(template, True), connection) for name in rest]
    table = connection.ops.quote_name(model._meta.db_table)
    columns = [connection.ops.quote_name(str(by_name[name].column)) for name in (*fields, *rest)]
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.cursor.copy(f"COPY {table} ({', '.join(columns)}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row((*row, *constants))
            if cursor.rowcount >= ROWS_IN_A_STATEMENT:
                _analyse_if_doubled(table)
        else:
            for batch in batches(rows, ROWS_IN_A_STATEMENT):
                cursor.execute(*_insertion(table, columns, batch, constants))


def _analyse_if_doubled(table: str) -> None:
    """Autovacuum takes a minute to notice. Until then, queries would be planned for a small table."""
    with connection.cursor() as cursor:
        pages = "pg_relation_size(oid) / current_setting('block_size')::int"
        cursor.execute(f"SELECT {pages} > 2 * relpages + 10 FROM pg_class WHERE oid = %s::regclass", [table])
        if cursor.fetchone()[0]:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {table}")


def _insertion(table: str, names: list[str], rows: list[Sequence[Any]], constants: list[Any]) -> tuple[str, list[Any]]:
    """Passing a value costs SQLite as much as storing it, so one that all rows share is passed once."""
    columns = [*zip(*rows, strict=True), *((value,) for value in constants)]
    first, *others = zip(names, columns, strict=True)
    shared = {name: values[0] for name, values in others if values.count(values[0]) == len(values)}
    varying = {name: values for name, values in (first, *others) if name not in shared}
    marks = ", ".join([f"({', '.join(['%s'] * len(varying))})"] * len(rows))
    # OR FAIL leaves the undoing to the transaction, which spares the statement a journal of its own.
    sql = f"INSERT OR FAIL INTO {table} ({', '.join([*varying, *shared])})"
    sql += f" SELECT *{', %s' * len(shared)} FROM (VALUES {marks})"
    return sql, [*shared.values(), *chain.from_iterable(zip(*varying.values(), strict=True))]


@contextmanager
def consistent_read() -> Iterator[None]:
    """Let several queries see one moment, while others go on writing. Nothing may be written inside."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
    else:
        with connection.cursor() as cursor:
            cursor.execute("SAVEPOINT reading")  # a deferred transaction that nests; `atomic` would take the write lock
            try:
                yield
            finally:
                cursor.execute("RELEASE reading")
