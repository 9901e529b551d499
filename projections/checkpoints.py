"""Each partition's place in the log. Moving it is what makes a commit count."""

from collections.abc import Generator
from contextlib import contextmanager
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, select, text, update
from sqlalchemy.exc import OperationalError

from ..models.cursors import Cursor
from . import tables
from .database import is_sqlite

DECISIONS = -1

_table = tables.checkpoints
_ALL = select(*_table.c["part", "position", "version", "high_at", "decided"]).where(
    _table.c.generation == bindparam("number")
)
_SWAP = update(_table).where(
    _table.c.generation == bindparam("number"),
    _table.c.part == bindparam("which"),
    _table.c.version == bindparam("expected"),
)
# A paused worker would hold its partition's row for ever. It has not committed, so ending it is safe.
_EVICT = text("""
    SELECT pg_terminate_backend(a.pid) FROM checkpoints c JOIN pg_stat_activity a ON a.backend_xid = c.xmax
    WHERE c.generation = :number AND c.part = :which AND a.pid <> pg_backend_pid()
        AND a.wait_event IN ('ClientRead', 'ClientWrite') AND a.usename = current_user
        AND clock_timestamp() - a.state_change >
            interval '1 second' * CASE a.application_name WHEN 'probanda' THEN 2 ELSE 60 END""")


class Fenced(Exception):
    """Someone else moved the checkpoint first. Nothing of this transaction is kept."""


class Blocked(Exception):
    """Another transaction holds the checkpoint."""

    def __init__(self, generation: int, part: int) -> None:
        super().__init__(generation, part)
        self.generation, self.part = generation, part


class Checkpoint(NamedTuple):
    part: int
    position: int
    """The next offset to read."""
    version: int
    """Counts commits, as a catch-up commits without moving the offset."""
    high_at: int
    """The latest event time so far."""
    decided: int
    """The position in the decisions log that its cursors reflect."""


def read_all(connection: Connection, generation: int) -> dict[int, Checkpoint]:
    rows = connection.execute(_ALL, {"number": generation})
    return {row.part: Checkpoint(*row) for row in rows}


def swap(connection: Connection, generation: int, old: Checkpoint, new: Checkpoint) -> Checkpoint:
    """Compare and swap. It must be a transaction's first write, as it is also the partition's lock."""
    new = new._replace(version=old.version + 1)
    values = {"number": generation, "which": old.part, "expected": old.version, **new._asdict()}
    del values["part"]
    if not is_sqlite(connection):
        connection.exec_driver_sql("SET LOCAL lock_timeout = '1s'")
    with _or_blocked(generation, old.part):
        if connection.execute(_SWAP, values).rowcount != 1:
            raise Fenced
    return new


@contextmanager
def _or_blocked(generation: int, part: int) -> Generator[None]:
    try:
        yield
    except OperationalError as error:
        if getattr(error.orig, "sqlstate", None) == "55P03":  # lock_not_available
            raise Blocked(generation, part) from error
        raise


def evict_silent_holder(connection: Connection, blocked: Blocked) -> None:
    connection.execute(_EVICT, {"number": blocked.generation, "which": blocked.part})


def seize_all(connection: Connection, generation: int) -> dict[int, int]:
    """Stops all commits to a generation, for good once this transaction commits. Returns its positions."""
    if not is_sqlite(connection):
        connection.exec_driver_sql("SET LOCAL application_name = 'probanda switch'")
        connection.exec_driver_sql("SET LOCAL lock_timeout = '3s'")
    positions: dict[int, int] = {}
    for part in sorted(read_all(connection, generation)):
        seized = delete(_table).where(_table.c.generation == generation, _table.c.part == part)
        with _or_blocked(generation, part):
            positions[part] = connection.execute(seized.returning(_table.c.position)).scalar_one()
    return positions


def read_cursors(connection: Connection, generation: int, part: int) -> dict[str, Cursor]:
    table = tables.cursors
    rows = connection.execute(select(table).where(table.c.generation == generation, table.c.part == part))
    return {row.revision: Cursor(row.position, row.until, row.goal) for row in rows}


def behind(connection: Connection, generation: int) -> list[tuple[int, str]]:
    """The partitions and revisions with catching up to do."""
    table = tables.cursors
    rows = connection.execute(
        select(table).where(table.c.generation == generation, table.c.position.is_not(None))
    )
    return [(row.part, row.revision) for row in rows if Cursor(row.position, row.until, row.goal).behind]
