"""How far each file on each host has been read. Losing them only means reading the files again."""

from collections.abc import Callable, Mapping

from sqlalchemy import Connection, delete, select

from .. import tables
from . import bulk

_table = tables.bookmarks


def read(connection: Connection, host: str) -> dict[str, str]:
    return {row.path: row.body for row in connection.execute(select(_table).where(_table.c.host == host))}


def save(connection: Connection, host: str, bookmarks: Mapping[str, str]) -> None:
    # Sorted, so that two imports lock the rows in one order. Postgres cannot index a longer path.
    rows = [(host, path, body) for path, body in sorted(bookmarks.items()) if len(path.encode()) <= 2000]
    bulk.upsert(connection, _table, rows, "replace")


def forget_all(connection: Connection) -> None:
    connection.execute(delete(_table))


def forget_some(connection: Connection, is_named: Callable[[str], bool]) -> None:
    for host, path, body in connection.execute(select(_table)).all():
        if is_named(path) or is_named(body):
            connection.execute(delete(_table).where(_table.c.host == host, _table.c.path == path))
