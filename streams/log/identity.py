"""Tells whether a log is still the one that a generation was built from.

Offsets cannot tell, as a log that was deleted or restored from a backup fills up again. So the last record
that was seen is remembered with the checkpoints, and looked up in the log. Kafka grants that to any reader.
"""

import time
from collections.abc import Mapping
from contextlib import suppress

from ...models.decisions import decode_decision
from ...models.engine.admission import Record
from ...models.errors import BadInput
from ...models.events import decode_event
from ...models.text.digests import fingerprint
from ...projections.db import checkpoints, last_records
from ...projections.db.checkpoints import DECISIONS
from ...projections.db.database import Database
from ...projections.db.last_records import LastRecord
from ...projections.queries import logged
from ...projections.queries.logged import LogName
from .base import Bounds, Log, as_exported

# The newest offsets can be markers of transactions, which hold no record.
_LOOK_BACK = 16


class Identity:
    """A check that passed holds for `trusted_seconds`, where reading a record is costly."""

    def __init__(self, database: Database, name: LogName, log: Log, trusted_seconds: float = 0) -> None:
        self._database, self._log, self._trusted_seconds = database, log, trusted_seconds
        self._name: LogName = name
        self._trusted_until = 0.0

    def check(self, generation: int) -> None:
        """Raises LogLost, or else remembers the log's last record."""
        if time.monotonic() < self._trusted_until:
            return
        with self._database.read() as connection:
            known = last_records.find(connection, generation, self._name)
            points = checkpoints.read_all(connection, generation)
        bounds = self._log.bounds()  # After the database, which others move on as the log grows.
        read_to = {max(part, 0): point.position for part, point in points.items() if self._owns(part)}
        if any(position > bounds.get(part, Bounds(0, 0)).end for part, position in read_to.items()):
            raise self._log.loss()
        last = self._last(bounds)  # First, so that a log which is replaced meanwhile is never adopted.
        if known is None:
            is_same = self._matches_rows(generation, bounds)
        else:
            is_same = known == last or self._holds(known, bounds)
        if not is_same:
            raise self._log.loss()
        if last is not None and last != known:
            with self._database.write() as connection:
                last_records.save(connection, generation, self._name, last)
        if last or known:
            self._trusted_until = time.monotonic() + self._trusted_seconds

    def _owns(self, part: int) -> bool:
        return (part == DECISIONS) == (self._name == "decisions")

    def _read(self, part: int, start: int, stop: int) -> list[Record]:
        return [record for batch in self._log.read(part, start, stop) for record in batch.records]

    def _last(self, bounds: Mapping[int, Bounds]) -> LastRecord | None:
        """Of the fullest partition."""
        part = max(bounds, key=lambda part: bounds[part].end)
        first, end = bounds[part]
        records = self._read(part, max(first, end - _LOOK_BACK), end)
        return LastRecord(part, records[-1].offset, _digest(records[-1])) if records else None

    def _holds(self, known: LastRecord, bounds: Mapping[int, Bounds]) -> bool:
        first, end = bounds.get(known.part, Bounds(0, 0))
        if known.position < first:  # It has expired, which `Log.check` reports where it matters.
            return True
        records = self._read(known.part, known.position, min(known.position + 1, end))
        if not records:
            return self._log.is_erased(known.part, known.position)
        return [_digest(record) for record in records] == [known.digest]

    def _matches_rows(self, generation: int, bounds: Mapping[int, Bounds]) -> bool:
        """A store of the first release remembers no record, and may have lost its log long ago."""
        for part, (first, _) in bounds.items():
            with self._database.read() as connection:
                stored = logged.first_id(connection, generation, self._name, part)
            if stored is not None and stored[0] >= first:
                position, stored_id = stored
                decode = decode_event if self._name == "events" else decode_decision
                with suppress(BadInput):  # Today's limits may refuse what was accepted then.
                    records = self._read(part, position, position + 1)
                    if [decode(record.value).id for record in records] != [stored_id]:
                        return False
        return True


def _digest(record: Record) -> str:
    """The same for a record that came back from an export."""
    return fingerprint(b"%d %b" % (record.appended_at, as_exported(record.value)))
