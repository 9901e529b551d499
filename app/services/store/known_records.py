"""Which records of an export a store's log holds already.

It asks the log and not the projections, which may be behind, or may remember what the log has lost.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from ....models.engine.admission import Record
from ....models.text.digests import fingerprint
from ....sources.files.scratch import needing_room, scratch_database
from ....streams.builder import Progress
from ....streams.log.base import Entry, Log, as_exported

_DOING = "compare this export with the log"


@dataclass
class Extent:
    """Where in a log the records of an export can be."""

    count: int = 0
    keys: set[str] = field(default_factory=set[str])
    earliest: int = 2**63
    latest: int = 0

    def add(self, entry: Entry) -> None:
        self.count += 1
        self.keys.add(entry.key)
        at = entry.appended_at or 0
        self.earliest, self.latest = min(self.earliest, at), max(self.latest, at)


class KnownRecords:
    """A load keeps the time of each record's first append, so that and its content identify it."""

    def __init__(self) -> None:
        self._digests = scratch_database("CREATE TABLE known (digest BLOB PRIMARY KEY) WITHOUT ROWID;")
        self._any = False

    def find(self, log: Log, extent: Extent, progress: Progress) -> None:
        parts = {log.partition_of(key) for key in extent.keys}
        bounds = {part: each for part, each in log.bounds().items() if part in parts}
        done, total = 0, sum(end - first for first, end in bounds.values())
        for part, (first, end) in bounds.items():
            for batch in log.read(part, first, end):
                self._add(
                    each for each in batch.records if extent.earliest <= each.appended_at <= extent.latest
                )
                done += batch.stop - batch.start
                progress("Comparing with the log", done, total)

    def add_all(self, log: Log, progress: Progress) -> None:
        records = log.records(lambda done, total: progress("Comparing with the log", done, total))
        while batch := [record for _, record in islice(records, 5000)]:
            self._add(batch)

    def holds(self, record: Record) -> bool:
        return self._any and self._has(Entry("", as_exported(record.value), record.appended_at))

    def _add(self, records: Iterable[Record]) -> None:
        rows = [(_digest(each.appended_at, as_exported(each.value)),) for each in records]
        with needing_room(_DOING), self._digests:
            self._digests.executemany("INSERT OR IGNORE INTO known VALUES (?)", rows)
        self._any |= bool(rows)

    def unknown(self, entries: Sequence[Entry]) -> Sequence[Entry]:
        with needing_room(_DOING):
            return [entry for entry in entries if not self._has(entry)] if self._any else entries

    def _has(self, entry: Entry) -> bool:
        digest = _digest(entry.appended_at or 0, entry.value)
        return self._digests.execute("SELECT 1 FROM known WHERE digest = ?", (digest,)).fetchone() is not None

    def close(self) -> None:
        self._digests.close()


def _digest(appended_at: int, value: bytes) -> bytes:
    return bytes.fromhex(fingerprint(b"%d %b" % (appended_at, value), 16))
