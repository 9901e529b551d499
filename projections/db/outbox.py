"""How far the notices have been published to a topic. It is no projection, so a replay leaves it alone."""

from typing import NamedTuple

from sqlalchemy import Connection, select

from .. import tables
from ..notices import Mark
from . import bulk


class Published(NamedTuple):
    last: Mark | None = None
    problem: str | None = None
    """Why the last try failed."""


def read(connection: Connection, topic: str) -> Published:
    row = connection.execute(select(tables.outbox).where(tables.outbox.c.topic == topic)).first()
    if row is None:
        return Published()
    return Published(None if row.notice is None else Mark(row.notice, row.at), row.problem)


def save(connection: Connection, topic: str, published: Published) -> None:
    notice, at = published.last or (None, None)
    bulk.upsert(connection, tables.outbox, [(topic, notice, published.problem, at)], "replace")
