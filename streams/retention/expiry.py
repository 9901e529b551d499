"""Drops what is past the horizon, in short transactions that take no checkpoint's lock.

Any number of processes may do so at once, and any may be killed: each transaction stands on its own.
"""

from collections.abc import Callable, Collection, Generator, Iterator, Mapping
from functools import partial
from typing import TypeVar

from sqlalchemy import Connection

from ...models.text.times import DAY
from ...projections import horizon
from ...projections.db import checkpoints, generations
from ...projections.db.checkpoints import DECISIONS, Checkpoint
from ...projections.db.database import Database
from ...projections.expiry import detail, dormant, pages
from ...projections.states import Owner
from ..judges import Judges
from ..log.base import Log
from .waking import cannot_be_stepped_again

Result = TypeVar("Result")

_SESSIONS_AT_ONCE = 500


class Expiry:
    """Its methods yield after each transaction, so that the caller can pause or stop."""

    def __init__(self, database: Database, log: Log, generation: int) -> None:
        self._database, self._log, self._generation = database, log, generation
        self._judges = Judges(generation, log.partition_of)

    def of_live(self, before: int, limits: Mapping[int, int], *, shared: bool) -> Iterator[int]:
        """The events of these partitions up to these offsets and, with `shared`, what belongs to none."""
        with self._database.read() as connection:
            mark, points = horizon.read(connection, self._generation), self._points(connection)
        if not points:
            return
        if mark is None or mark.before < before:
            with self._database.write() as connection:
                if generations.pin(connection, self._generation):
                    horizon.advance(connection, self._generation, before)
        for part, limit in limits.items():
            yield from self._events(points[part], before, limit)
        if shared:
            # A partition that has yet to hear of a revision's end takes back the evidence after it.
            decided = points.pop(DECISIONS).position
            if all(point.decided == decided for point in points.values() if point.position):
                yield from self._evidence(before)
            if mark is None or mark.swept < before:
                yield from self._other_states(before)

    def behind_a_replay(self, part: int) -> Iterator[int]:
        """It leaves the last day that was read, whose sessions are likely to go on."""
        with self._database.read() as connection:
            before, points = horizon.expired_before(connection, self._generation), self._points(connection)
        if before is not None and part in points:
            before = min(before, points[part].high_at - DAY)
            yield from self._events(points[part], before, points[part].position)
            yield from self._evidence(before)

    def _points(self, connection: Connection) -> dict[int, Checkpoint]:
        points = checkpoints.read_all(connection, self._generation)
        if points:
            self._judges.refresh(connection, points[DECISIONS].position)
        return points

    def _alone(self, part: int, work: Callable[[Connection, int], Result]) -> Result | None:
        """None if another is at it, or the generation has been dropped."""
        with self._database.write() as connection:
            is_free = generations.pin(connection, self._generation, alone_in=part)
            return work(connection, self._generation) if is_free else None

    def _events(self, point: Checkpoint, before: int, limit: int) -> Iterator[int]:
        part = point.part
        # The next owner steps the events since the snapshot again.
        limit = min(limit, point.position if point.unsaved_from is None else point.unsaved_from)
        with self._database.read() as connection:
            start = pages.expired_to(connection, self._generation, part)
            if not detail.has_old_events(connection, self._generation, part, before, start, limit):
                return
        if self._log.bounds()[part].first > start:  # Then the database has the only copy.
            return
        drop = partial(detail.drop_events, part=part, before=before, limit=limit)
        while (dropped := self._alone(part, drop)) and dropped.events:
            self._states(dropped.ended, before)
            yield dropped.events

    def _evidence(self, before: int) -> Iterator[int]:
        with self._database.read() as connection:
            revisions = detail.revisions_with_old_evidence(connection, self._generation, before)
            has_edits = detail.has_old_edits(connection, self._generation, before)
        drops = [partial(detail.drop_evidence, revision=each, before=before) for each in revisions]
        for drop in (*drops, *[partial(detail.drop_edits, before=before)] * has_edits):
            while self._alone(DECISIONS, drop):
                yield 0

    def _states(self, sessions: Collection[Owner], before: int) -> None:
        if sessions:
            stays = partial(cannot_be_stepped_again, self._judges.runnable)
            with self._database.write() as connection:
                if generations.pin(connection, self._generation):
                    dormant.drop_states(connection, self._generation, sessions, before, stays)

    def _other_states(self, before: int) -> Generator[int]:
        """Once a day: those that a new hypothesis made for old sessions, and those that were passed over."""
        last = "", ""
        while True:
            with self._database.read() as connection:
                sessions = dormant.with_states(connection, self._generation, last, _SESSIONS_AT_ONCE)
            if not sessions:
                break
            self._states(sessions, before)
            last = sessions[-1]
            yield 0
        with self._database.write() as connection:
            if generations.pin(connection, self._generation):
                horizon.advance(connection, self._generation, before, swept=before)
