"""The SQL views that analysts read. They follow the live generation, so they work through a replay.

Columns may be added at the end, with a migration that makes stores pick them up. None may change.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, cast

from sqlalchemy import Connection, inspect, text

from . import analysts_role
from .database import is_sqlite

Kind = Literal["text", "int", "float", "time", "json"]

LIVE = "(SELECT generation FROM generations WHERE live = 1)"

_FLAG = re.compile(r"FLAG\((\w+)\)")
_AS_NUMBER = r"CASE WHEN CAST(FIELD(\1) AS text) IN ('1', 'true') THEN 1 ELSE 0 END"
_ITEMS = re.compile(r"ITEMS\((\w+)\)")
_POSTGRES_ITEMS = (
    r"LATERAL (SELECT ordinality - 1 AS key, value "
    r"FROM json_array_elements(body::json -> '\1') WITH ORDINALITY) item"
)
_POSTGRES_NULLS = text("""
    SELECT concat('CAST(NULL AS ', format_type(atttypid, atttypmod), ')',
        ' COLLATE ' || quote_ident(collname), ' AS ', quote_ident(attname))
    FROM pg_attribute LEFT JOIN pg_collation c ON c.oid = attcollation
    WHERE attrelid = CAST(:view AS regclass) AND attnum > 0 ORDER BY attnum""")


class View(NamedTuple):
    query: str
    """In either database, TIME(x) makes a timestamp, and FIELD(a.b) or FLAG(a) reads from the JSON in `body`.

    ITEMS(a) is the table `item`, with the `key` and `value` of each in that list. QUOTE(x) is text as JSON.
    """
    columns: str
    """In order. A column is text, unless its name is followed by `:` and a `Kind`."""
    order: str
    """The columns that an export is sorted by."""

    @property
    def kinds(self) -> dict[str, Kind]:
        parts = (each.partition(":") for each in self.columns.split())
        return {name: cast(Kind, kind or "text") for name, _, kind in parts}


def create(connection: Connection, views: Mapping[str, View]) -> None:
    define(connection, {name: view.query for name, view in views.items()})
    if not is_sqlite(connection):
        analysts_role.grant_if_present(connection, views)


def define(connection: Connection, queries: Mapping[str, str]) -> None:
    """Grants nothing."""
    translate = _for_sqlite if is_sqlite(connection) else _for_postgres
    for name, query in queries.items():
        _replace(connection, name, translate(_FLAG.sub(_AS_NUMBER, query)))


def detach(connection: Connection, names: Iterable[str]) -> None:
    """Leaves each view its columns and no table, as neither database alters a table under a view.

    Dropping them would lose the grants, and the views that analysts have built on top.
    """
    inspector = inspect(connection)
    for name in sorted(set(names).intersection(inspector.get_view_names())):
        if is_sqlite(connection):
            nulls = [f'NULL AS "{column["name"]}"' for column in inspector.get_columns(name)]
        else:
            nulls = connection.scalars(_POSTGRES_NULLS, {"view": name}).all()
        _replace(connection, name, f"SELECT {', '.join(nulls)}")


def _replace(connection: Connection, name: str, query: str) -> None:
    if is_sqlite(connection):
        connection.exec_driver_sql(f"DROP VIEW IF EXISTS {name}")
        connection.exec_driver_sql(f"CREATE VIEW {name} AS {query}")
    else:
        connection.exec_driver_sql(f"CREATE OR REPLACE VIEW {name} AS {query}")


def _for_sqlite(query: str) -> str:
    query = _ITEMS.sub(r"json_each(body, '$.\1') item", query).replace("QUOTE(", "json_quote(")
    query = re.sub(r"TIME\(([\w.]+)\)", r"strftime('%Y-%m-%dT%H:%M:%fZ', \1 / 1000.0, 'unixepoch')", query)
    return re.sub(r"FIELD\(([\w.]+)\)", r"json_extract(body, '$.\1')", query)


def _for_postgres(query: str) -> str:
    query = _ITEMS.sub(_POSTGRES_ITEMS, query)
    query = re.sub(r"QUOTE\((\w+)\)", r"to_json(\1)::text", query)
    query = re.sub(r"TIME\(([\w.]+)\)", r"to_timestamp(\1 / 1000.0)", query)
    return re.sub(
        r"FIELD\(([\w.]+)\)", lambda path: f"(body::json #>> '{{{path[1].replace('.', ',')}}}')", query
    )
