"""Paging by key, newest first. A late page costs what the first does."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson
from sqlalchemy import BigInteger, Column, ColumnElement, Connection, Row, Select, Table, literal, tuple_

from ...models.errors import BadInput
from ...models.text.json import all_storable
from ..db.database import is_sqlite
from .facts import scope

AnyRow = Row[*tuple[Any, ...]]
Query = Select[*tuple[Any, ...]]


class Page(NamedTuple):
    rows: Sequence[AnyRow]
    older: str | None
    """The `before` of the next page, if there is one."""


def off_the_key(
    connection: Connection, table: Table, generation: int, agent: str | None
) -> list[ColumnElement[bool]]:
    """As `scope`, for a read by another index. SQLite has no statistics, and would take the primary key."""
    own, *rest = scope(table, generation, agent)
    return [table.c.generation + 0 == generation if is_sqlite(connection) else own, *rest]


def in_index_order(connection: Connection, query: Query) -> Sequence[AnyRow]:
    """Just after a replay Postgres takes the new generation for empty, and would read and sort all of it."""
    if is_sqlite(connection):
        return connection.execute(query).all()
    connection.exec_driver_sql("SET LOCAL enable_sort = off")
    rows = connection.execute(query).all()
    connection.exec_driver_sql("SET LOCAL enable_sort = DEFAULT")
    return rows


def page(
    connection: Connection,
    query: Query,
    key: Sequence[Column[Any]],
    before: str | None,
    size: int,
    *,
    by_index: bool = True,
) -> Page:
    if before:
        values = [literal(value, column.type) for column, value in zip(key, _read(before, key), strict=True)]
        query = query.where(key[0] <= values[0], tuple_(*key) < tuple_(*values))
    query = query.order_by(*(column.desc() for column in key)).limit(size + 1)
    rows = in_index_order(connection, query) if by_index else connection.execute(query).all()
    if len(rows) <= size:
        return Page(rows, None)
    return Page(rows[:size], orjson.dumps([getattr(rows[size - 1], column.name) for column in key]).decode())


def _read(before: str, key: Sequence[Column[Any]]) -> list[Any]:
    try:
        values: list[Any] = list(orjson.loads(before))
    except (orjson.JSONDecodeError, TypeError):
        values = []
    kinds = [int if isinstance(column.type, BigInteger) else str for column in key]
    if [*map(type, values)] != kinds or any(type(value) is int and value >= 2**63 for value in values):
        raise BadInput("before: this is no place in the list; start from its first page")
    return [all_storable(value) for value in values]
