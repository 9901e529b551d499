"""The last record that each log was seen to hold. A log without it is not the one that was read."""

from typing import NamedTuple

from sqlalchemy import Connection

from .. import tables
from . import bulk


class LastRecord(NamedTuple):
    part: int
    position: int
    digest: str


def find(connection: Connection, generation: int, log: str) -> LastRecord | None:
    rows = bulk.lookup(connection, tables.last_records, generation, [(log,)], "t.part, t.position, t.digest")
    return LastRecord(*rows[0]) if rows else None


def save(connection: Connection, generation: int, log: str, record: LastRecord) -> None:
    bulk.upsert(connection, tables.last_records, [(generation, log, *record)], "replace")
