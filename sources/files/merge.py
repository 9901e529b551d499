"""Puts the events of many files in one order and drops duplicates, in memory or, past a size, on disk."""

import marshal
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from ...models.engine.packed import Packed
from ...models.sessions import PAUSE_MS
from .scratch import needing_room, scratch_database

EVENTS_IN_MEMORY = 120_000

_DOING = "sort this import"
_SCHEMA = """
    CREATE TABLE spool (time INTEGER, arrival INTEGER, rank INTEGER, identity TEXT, event BLOB);
    CREATE UNIQUE INDEX duplicates ON spool (identity) WHERE identity IS NOT NULL;
"""
_KEEP_BEST = """
    INSERT INTO spool VALUES (?, ?, ?, ?, ?)
    ON CONFLICT (identity) WHERE identity IS NOT NULL DO UPDATE
    SET time = excluded.time, arrival = excluded.arrival, rank = excluded.rank, event = excluded.event
    WHERE (excluded.rank, excluded.time) < (rank, time)
"""


class _Row(NamedTuple):
    time: int
    arrival: int
    rank: int
    identity: str | None
    event: Packed


class Spool:
    """Events come out by `time`, and then in the order in which they were added."""

    def __init__(self) -> None:
        self._rows: dict[str | int, _Row] = {}
        self._disk: sqlite3.Connection | None = None
        self.added = 0

    def add(self, event: Packed, time: int, identity: str | None, rank: int) -> None:
        """Of the events that share an identity, the one with the lowest rank, and then the first, is kept."""
        self.added += 1
        key = identity or self.added
        duplicate = self._rows.get(key)
        if duplicate is None or (rank, time) < (duplicate.rank, duplicate.time):
            self._rows[key] = _Row(time, self.added, rank, identity, event)
            if len(self._rows) >= EVENTS_IN_MEMORY:
                self._spill()

    def count(self) -> int:
        if self._disk is None:
            return len(self._rows)
        return self._spill().execute("SELECT count(*) FROM spool").fetchone()[0]

    def __iter__(self) -> Iterator[Packed]:
        if self._disk is None:
            yield from (row.event for row in sorted(self._rows.values()))
            return
        with needing_room(_DOING):
            for (raw,) in self._spill().execute("SELECT event FROM spool ORDER BY time, arrival"):
                yield Packed(*marshal.loads(raw))

    def close(self) -> None:
        self._rows.clear()
        if self._disk is not None:
            self._disk.close()
            self._disk = None

    def _spill(self) -> sqlite3.Connection:
        with needing_room(_DOING):
            if self._disk is None:
                self._disk = scratch_database(_SCHEMA)
            with self._disk:
                rows = ((*row[:4], marshal.dumps(tuple(row.event))) for row in self._rows.values())
                self._disk.executemany(_KEEP_BEST, rows)
        self._rows.clear()
        return self._disk


class FileOrder:
    """Spools one file's events by its latest time so far, to keep its order when its times step backwards.

    A time that the next event contradicts does not count, or one wrong date would delay the rest of the file.
    So each event waits for the next, or for `close`.
    """

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._latest = 0
        self._held: tuple[Packed, str | None, int] | None = None

    def add(self, event: Packed, identity: str | None, rank: int) -> None:
        self._release(event.at)
        self._held = event, identity, rank

    def close(self) -> None:
        self._release(None)

    def _release(self, next_at: int | None) -> None:
        if self._held:
            (event, identity, rank), self._held = self._held, None
            if event.type != "unreadable" and (next_at is None or event.at - next_at < PAUSE_MS):
                self._latest = max(self._latest, event.at)
            self._spool.add(event, self._latest, identity, rank)
