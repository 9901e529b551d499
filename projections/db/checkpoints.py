"""Each partition's place in the log. Moving it is what makes a commit count."""

from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, select, text, update

from ...models.engine.cursors import Cursor
from .. import tables
from .database import driver, is_sqlite

DECISIONS = -1

_table = tables.checkpoints
_ALL = select(
    *_table.c["part", "position", "version", "high_at", "decided", "unsaved_from", "snapshot"]
).where(_table.c.generation == bindparam("number"))
_UNMET_GOALS = select(_table.c.part, _table.c.goal).where(
    _table.c.generation == bindparam("number"), _table.c.position < _table.c.goal
)
_SWAP = """
    UPDATE checkpoints SET position = ?, high_at = ?, decided = ?, unsaved_from = ?, snapshot = ?,
        version = version + 1
    WHERE generation = ? AND part = ? AND version = ?"""
# A paused worker would hold its partition's row for ever. It has not committed, so ending it is safe.
_EVICT = text("""
    SELECT pg_terminate_backend(a.pid) FROM checkpoints c JOIN pg_stat_activity a ON a.backend_xid = c.xmax
    WHERE c.generation = :number AND c.part = ANY(:parts) AND a.pid <> pg_backend_pid()
        AND a.wait_event IN ('ClientRead', 'ClientWrite') AND a.usename = current_user
        AND clock_timestamp() - a.state_change >
            interval '1 second' * CASE a.application_name WHEN 'probanda' THEN 2 ELSE 60 END""")


class Fenced(Exception):
    """Someone else moved the checkpoint first. Nothing of this transaction is kept."""


class Blocked(Exception):
    """Another transaction holds one of these checkpoints."""

    def __init__(self, generation: int, parts: list[int]) -> None:
        super().__init__(generation, parts)
        self.generation, self.parts = generation, parts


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
    unsaved_from: int | None = None
    """The offset that the stored states have reached, if that is short of `position`."""
    snapshot: int | None = None
    """A random id for the stored states, by which a copy of them is known."""


def read_all(connection: Connection, generation: int) -> dict[int, Checkpoint]:
    rows = connection.execute(_ALL, {"number": generation})
    return {row.part: Checkpoint(*row) for row in rows}


def unmet_goals(connection: Connection, generation: int) -> dict[int, int]:
    """How far a replay, or the rebuild of a lost database, has yet to read each partition."""
    return {row.part: row.goal for row in connection.execute(_UNMET_GOALS, {"number": generation})}


def set_goals(connection: Connection, generation: int, goals: Mapping[int, int]) -> None:
    if not is_sqlite(connection):
        connection.exec_driver_sql("SET LOCAL lock_timeout = '3s'")
    for part, goal in sorted(goals.items()):
        own = _table.c.generation == generation, _table.c.part == part
        with _or_blocked(generation, [part]):
            connection.execute(update(_table).where(*own).values(goal=goal))


def swap(connection: Connection, generation: int, moved: Sequence[Checkpoint]) -> None:
    """Stores each checkpoint, if the stored one still has its version, and counts that up.

    It must be a transaction's first write, as it is also the partitions' lock. The order rules out deadlock.
    """
    rows = [
        (
            new.position,
            new.high_at,
            new.decided,
            new.unsaved_from,
            new.snapshot,
            generation,
            new.part,
            new.version,
        )
        for new in sorted(moved)
    ]
    statement, cursor = _SWAP, driver(connection).cursor()
    if not is_sqlite(connection):
        statement = _SWAP.replace("?", "%s")
        cursor.execute("SET LOCAL lock_timeout = '1s'")
    with _or_blocked(generation, [new.part for new in moved]):
        cursor.executemany(statement, rows)
    if cursor.rowcount != len(rows):
        raise Fenced


@contextmanager
def _or_blocked(generation: int, parts: list[int]) -> Generator[None]:
    try:
        yield
    except Exception as error:
        if getattr(getattr(error, "orig", error), "sqlstate", None) == "55P03":  # lock_not_available
            raise Blocked(generation, parts) from error
        raise


def evict_silent_holder(connection: Connection, blocked: Blocked) -> None:
    connection.execute(_EVICT, {"number": blocked.generation, "parts": blocked.parts})


def seize_all(connection: Connection, generation: int) -> dict[int, int]:
    """Stops all commits to a generation, for good once this transaction commits. Returns its positions."""
    if not is_sqlite(connection):
        connection.exec_driver_sql("SET LOCAL application_name = 'probanda switch'")
        connection.exec_driver_sql("SET LOCAL lock_timeout = '3s'")
    positions: dict[int, int] = {}
    for part in sorted(read_all(connection, generation)):
        own = _table.c.generation == generation, _table.c.part == part
        with _or_blocked(generation, [part]):  # Not DELETE ... RETURNING, which SQLite has only since 3.35.
            positions[part] = connection.scalars(
                select(_table.c.position).where(*own).with_for_update()
            ).one()
            connection.execute(delete(_table).where(*own))
    return positions


def read_cursors(connection: Connection, generation: int, part: int) -> dict[str, Cursor]:
    table = tables.cursors
    rows = connection.execute(select(table).where(table.c.generation == generation, table.c.part == part))
    return {row.revision: Cursor(row.position, row.until, row.goal, row.reported) for row in rows}


def behind(connection: Connection, generation: int) -> list[tuple[int, str]]:
    """The partitions and revisions with catching up to do."""
    table = tables.cursors
    rows = connection.execute(
        select(table).where(table.c.generation == generation, table.c.position.is_not(None))
    )
    return [(row.part, row.revision) for row in rows if Cursor(row.position, row.until, row.goal).behind]
