"""The embedded log: one partition in an append-only SQLite table."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager

from ...models.engine.admission import Record
from ...models.errors import ProbandaError
from ...projections.db.database import driver
from ...projections.db.sqlite import SqliteDatabase
from .base import Batch, Bounds, Entry, Log, Place

_VERSION = 1
_TABLES = ("events", "decisions")
_BATCH_RECORDS = 5000
_BATCH_BYTES = 8 * 1024 * 1024
_ERASED = -1
"""In place of the time of appending. The empty row stays, so that the offsets do."""


def prepare_log(database: SqliteDatabase) -> None:
    with database.read() as connection:
        version = connection.exec_driver_sql("PRAGMA user_version").scalar_one()
    if version > _VERSION:
        raise ProbandaError(f"{database.name} has version {version}, from a newer release; upgrade Probanda")
    if version == 0:
        with database.write() as connection:
            for table in _TABLES:
                columns = "position INTEGER PRIMARY KEY, appended_at INTEGER NOT NULL, value BLOB NOT NULL"
                connection.exec_driver_sql(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
            connection.exec_driver_sql(f"PRAGMA user_version = {_VERSION}")


class SqliteLog(Log):
    def __init__(self, database: SqliteDatabase, table: str, clock: Callable[[], int]) -> None:
        self.name = f"the {table} log in {database.name}"
        self._database = database
        self._table = table
        self._clock = clock

    @property
    def partitions(self) -> int:
        return 1

    def partition_of(self, key: str) -> int:
        return 0

    def append(self, entries: Sequence[Entry]) -> list[Place]:
        if not entries:
            return []
        with self._database.write() as connection:
            first, now = self.bounds()[0].end, self._clock()
            rows = [
                (offset, now if entry.appended_at is None else entry.appended_at, entry.value)
                for offset, entry in enumerate(entries, first)
            ]
            driver(connection).executemany(f"INSERT INTO {self._table} VALUES (?, ?, ?)", rows)
        return [Place(0, row[0]) for row in rows]

    def bounds(self) -> dict[int, Bounds]:
        first = f"coalesce((SELECT min(position) FROM {self._table}), 0)"
        end = f"coalesce((SELECT max(position) + 1 FROM {self._table}), 0)"
        with self._database.read() as connection:
            return {0: Bounds(*connection.exec_driver_sql(f"SELECT {first}, {end}").one())}

    def read(self, part: int, start: int, stop: int) -> Iterator[Batch]:
        while start < stop:
            records = self._page(start, stop)
            end = records[-1].offset + 1 if records else stop
            yield Batch(part, start, end, records)
            start = end

    def appending(self) -> AbstractContextManager[object]:
        return self._database.write()

    def erase(self, goes: Callable[[Record], bool], progress: Callable[[int, int], None]) -> int:
        """Returns how many. Their bytes stay in the file until it is compacted."""
        with self.appending():  # An append that is under way may not have heard what goes.
            first, end = self.bounds()[0]
        statement = f"UPDATE {self._table} SET appended_at = {_ERASED}, value = x'' WHERE position = ?"
        count = 0
        for batch in self.read(0, first, end):
            if offsets := [(record.offset,) for record in batch.records if goes(record)]:
                with self._database.write() as connection:
                    driver(connection).executemany(statement, offsets)
            count += len(offsets)
            progress(batch.stop - first, end - first)
        return count

    def is_erased(self, part: int, offset: int) -> bool:
        query = f"SELECT 1 FROM {self._table} WHERE position = ? AND appended_at = {_ERASED}"
        with self._database.read() as connection:
            return connection.exec_driver_sql(query, (offset,)).first() is not None

    def compact(self) -> None:
        self._database.compact()

    def _page(self, start: int, stop: int) -> list[Record]:
        wanted = f"position >= ? AND position < ? AND appended_at <> {_ERASED}"
        query = f"SELECT * FROM {self._table} WHERE {wanted} ORDER BY position LIMIT ?"
        records: list[Record] = []
        size = 0
        with self._database.read() as connection:
            rows = driver(connection).execute(query, (start, stop, _BATCH_RECORDS))
            for row in rows:
                records.append(Record(*row))
                size += len(row[2])
                if size > _BATCH_BYTES:
                    break
            rows.close()
        return records
