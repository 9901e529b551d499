"""Many rows in one statement. Rows are tuples in the table's column order."""

from collections import defaultdict
from collections.abc import Generator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any, Literal

import orjson
from sqlalchemy import BigInteger, Connection, Double, Integer, LargeBinary, SmallInteger, Table, Text

from .database import driver, is_sqlite

Row = tuple[Any, ...]
OnConflict = Literal["keep", "replace", "add"]

_HELD = "held rows"
_POSTGRES_TYPES: dict[type, str] = {
    BigInteger: "int8",
    Integer: "int4",
    SmallInteger: "int2",
    Double: "float8",
    Text: "text",
    LargeBinary: "bytea",
}
_MERGES = {
    "replace": "{new}",
    "sum": "{old} + {new}",
    "first": "coalesce({old}, {new})",
    "last": "coalesce({new}, {old})",
    "least": "CASE WHEN {new} < {old} THEN {new} ELSE {old} END",
    "joined": "coalesce({old} || {new}, {old}, {new})",
    "greatest": "CASE WHEN {new} > {old} THEN {new} ELSE {old} END",
}


@contextmanager
def gathered(connection: Connection) -> Generator[None]:
    """Holds back inserts and upserts, and then sends each table's in one statement."""
    held: defaultdict[tuple[Table, OnConflict | None], list[Row]] = defaultdict(list)
    info = connection.info
    info[_HELD] = held
    try:
        yield
    finally:
        del info[_HELD]
    for (table, on_conflict), rows in held.items():
        if on_conflict is None:
            insert(connection, table, rows)
    # One round trip for all of them. A COPY cannot join it.
    with nullcontext() if is_sqlite(connection) else driver(connection).pipeline():
        for (table, on_conflict), rows in held.items():
            if on_conflict is not None:
                upsert(connection, table, rows, on_conflict)


def _held_back(connection: Connection, table: Table, rows: Sequence[Row], how: OnConflict | None) -> bool:
    if (held := connection.info.get(_HELD)) is not None:
        held[table, how] += rows
    return held is not None


def insert(connection: Connection, table: Table, rows: Sequence[Row]) -> None:
    if not rows or _held_back(connection, table, rows, None):
        return
    if is_sqlite(connection):
        driver(connection).executemany(f"{_into(table)} {_values(table)}", rows)
        return
    statement, types = _copy(table)
    with driver(connection).cursor() as cursor, cursor.copy(statement) as copy:
        copy.set_types(types)
        for row in rows:
            copy.write_row(row)


def upsert(connection: Connection, table: Table, rows: Sequence[Row], on_conflict: OnConflict) -> None:
    """Except with `keep`, no two rows may share a key."""
    if not rows or _held_back(connection, table, rows, on_conflict):
        return
    if is_sqlite(connection):
        driver(connection).executemany(f"{_into(table)} {_values(table)} {_clause(table, on_conflict)}", rows)
    else:
        encoded = orjson.dumps(rows, default=_as_bytea).decode()
        driver(connection).execute(_postgres_upsert(table, on_conflict), [encoded])


def lookup(
    connection: Connection,
    table: Table,
    generation: int,
    keys: Sequence[Row],
    columns: str,
    *,
    locking: bool = False,
) -> list[Row]:
    """`columns` of the rows with these keys, less the generation.

    `locking` holds them until the commit, and leaves out those that another transaction holds.
    A table that is "found by" a column has no index of its key, but one of that function of it.
    """
    if not keys:
        return []
    if found_by := table.info.get("found by"):
        keys = [(*key, found_by[1](*key)) for key in keys]
    parameters = [orjson.dumps(keys).decode(), generation]
    if is_sqlite(connection):
        return driver(connection).execute(_lookup(table, columns, sqlite=True), parameters).fetchall()
    # Never prepared: a plan made while the table was small would scan it.
    statement = _lookup(table, columns, sqlite=False, locking=locking)
    return driver(connection).execute(statement, parameters, prepare=False).fetchall()


def delete(connection: Connection, table: Table, generation: int, keys: Sequence[Row]) -> None:
    """The rows with these keys, less the generation."""
    if not keys:
        return
    parameters = [orjson.dumps(keys).decode(), generation]
    if is_sqlite(connection):
        these = f"rowid IN ({_lookup(table, 't.rowid', sqlite=True)})"
        driver(connection).execute(f"DELETE FROM {table.name} WHERE {these}", parameters)
    else:
        these = f"ctid = ANY(ARRAY({_lookup(table, 't.ctid', sqlite=False)}))"
        driver(connection).execute(f"DELETE FROM {table.name} WHERE {these}", parameters, prepare=False)


def update(connection: Connection, table: Table, generation: int, rows: Sequence[Row], column: str) -> None:
    """Each row is a key, less the generation, and then the column's new value."""
    mark = "?" if is_sqlite(connection) else "%s"
    key = " AND ".join(f'"{each.name}" = {mark}' for each in table.primary_key)
    statement = f'UPDATE {table.name} SET "{column}" = {mark} WHERE {key}'
    driver(connection).cursor().executemany(statement, [(row[-1], generation, *row[:-1]) for row in rows])


def _as_bytea(value: bytes) -> str:
    return f"\\x{value.hex()}"


def _named(table: Table) -> str:
    names = ", ".join(f'"{column.name}"' for column in table.c)
    return f"{table.name} ({names})"


def _into(table: Table) -> str:
    return f"INSERT INTO {_named(table)}"


def _values(table: Table) -> str:
    return f"VALUES ({', '.join('?' * len(table.c))})"


def _field(table: Table, name: str, index: int) -> str:
    return f"(k.value ->> {index})::{_POSTGRES_TYPES[type(table.c[name].type)]}"


@cache
def _copy(table: Table) -> tuple[str, list[str]]:
    types = [_POSTGRES_TYPES[type(column.type)] for column in table.c]
    return f"COPY {_named(table)} FROM STDIN (FORMAT BINARY)", types


@cache
def _clause(table: Table, on_conflict: OnConflict) -> str:
    if on_conflict == "keep":
        return "ON CONFLICT DO NOTHING"
    key = ", ".join(f'"{column.name}"' for column in table.primary_key)
    changes = ", ".join(
        f'"{column.name}" = '
        + _MERGES[on_conflict if on_conflict == "replace" else column.info.get("merge", "sum")].format(
            old=f'{table.name}."{column.name}"', new=f'excluded."{column.name}"'
        )
        for column in table.c
        if not column.primary_key
    )
    return f"ON CONFLICT ({key}) DO UPDATE SET {changes}"


@cache
def _postgres_upsert(table: Table, on_conflict: OnConflict) -> str:
    fields = ", ".join(_field(table, column.name, index) for index, column in enumerate(table.c))
    source = f"SELECT {fields} FROM jsonb_array_elements(%s::jsonb) AS k"
    return f"{_into(table)} {source} {_clause(table, on_conflict)}"


@cache
def _lookup(table: Table, columns: str, *, sqlite: bool, locking: bool = False) -> str:
    names = [column.name for column in table.primary_key][1:]
    names += table.info.get("found by", ())[:1]
    if sqlite:
        match = " AND ".join(f"t.{name} = json_extract(k.value, '$[{i}]')" for i, name in enumerate(names))
        return (
            f"SELECT {columns} FROM json_each(?) AS k CROSS JOIN {table.name} AS t ON t.generation = "
            f"? AND {match}"
        )
    match = " AND ".join(f"t.{name} = {_field(table, name, i)}" for i, name in enumerate(names))
    return (
        f"SELECT t.* FROM jsonb_array_elements(%s::jsonb) AS k, "
        f"LATERAL (SELECT {columns} FROM {table.name} AS t WHERE t.generation = %s AND {match} LIMIT 1"
        f"{' FOR UPDATE SKIP LOCKED' * locking}) AS t"
    )
