"""A table's rows as plain values that both SQLite and PostgreSQL take back."""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from django.apps import apps as installed
from django.apps.registry import Apps
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import Field, Model

from tiebreak.hosting.upgrading import Migrations, known_migrations

Rows = Sequence[Sequence[Any]]
Changes = dict[str, Callable[[Any], Any]]

ROWS_AT_ONCE = 500
WRITTEN: Changes = {
    "BinaryField": lambda value: b64encode(value).decode(),
    "DateField": str,
    "DateTimeField": lambda value: str(value.replace(tzinfo=None)),  # in UTC, as SQLite holds it
    "FloatField": repr,  # JSON has no infinity
}
READ: Changes = {
    "BinaryField": b64decode,
    "FloatField": float,
    "JSONField": lambda text: text if text.isascii() else json.dumps(json.loads(text)),  # SQLite compares the escapes
}


def apps_after(migrations: Migrations) -> Apps:
    """The models as they stood then, which an older database or backup still follows."""
    if migrations == known_migrations():
        return installed
    loader = MigrationLoader(None)
    return loader.project_state([key for key in migrations if key in loader.graph.nodes]).apps


def tables_of(apps: Apps) -> dict[str, type[Model]]:
    models = apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if model._meta.managed and not model._meta.proxy}


def fields_of(model: type[Model]) -> list[Field[Any, Any]]:
    return sorted(model._meta.concrete_fields, key=lambda field: str(field.column))


def _changed(rows: Rows, model: type[Model], changes: Changes) -> Rows:
    kinds = [field.get_internal_type() for field in fields_of(model)]
    columns: list[Sequence[Any]] = list(zip(*rows, strict=True))
    for at, change in enumerate(map(changes.get, kinds)):
        if change:
            columns[at] = [None if value is None else change(value) for value in columns[at]]
    return list(zip(*columns, strict=True))


def read_rows(model: type[Model]) -> Iterator[Rows]:
    quote = connection.ops.quote_name
    columns = [
        ("CAST({} AS TEXT)" if field.get_internal_type() == "JSONField" else "{}").format(quote(str(field.column)))
        for field in fields_of(model)
    ]
    order = quote(str(model._meta.pk.column))
    with connection.chunked_cursor() as cursor:
        cursor.execute(f"SELECT {', '.join(columns)} FROM {quote(model._meta.db_table)} ORDER BY {order}")
        while rows := cursor.fetchmany(ROWS_AT_ONCE):
            yield _changed(rows, model, WRITTEN)


def write_rows(model: type[Model], batches: Iterable[Rows]) -> None:
    quote = connection.ops.quote_name
    columns = [quote(str(field.column)) for field in fields_of(model)]
    table = f"{quote(model._meta.db_table)} ({', '.join(columns)})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        cursor.execute(f"DELETE FROM {quote(model._meta.db_table)}")  # a migration may have added some
        if connection.vendor == "postgresql":
            with cursor.cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for rows in batches:
                    for row in _changed(rows, model, READ):
                        copy.write_row(row)
        else:
            marks = ", ".join(["%s"] * len(columns))
            for rows in batches:
                cursor.executemany(f"INSERT INTO {table} VALUES ({marks})", _changed(rows, model, READ))
