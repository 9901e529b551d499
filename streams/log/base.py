"""An append-only, partitioned log. Kafka and SQLite both provide one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from operator import lt
from typing import NamedTuple

import orjson

from ...models.engine.admission import Logged, Record, SetAside
from ...models.errors import ProbandaError

MOVE_TO_A_NEW_LOG = "`probanda log export`, then `probanda log load` under a new PROBANDA_NAMESPACE"


class LogDamaged(ProbandaError):
    """The log no longer matches the projections. Going on would give wrong results, so only a person can."""


class LogLost(LogDamaged):
    def __init__(self, log: str) -> None:
        super().__init__(
            f"{log} has lost records: it was deleted, replaced or cut short. The database still holds those "
            "that counted. Restore the log, or write it again from the database with `probanda log rebuild`"
        )


class BeingRewritten(LogLost):
    def __init__(self, log: str) -> None:
        LogDamaged.__init__(
            self,
            f"{log} is being rewritten, and nothing is lost. If `probanda log rewrite` was interrupted, "
            "run it again",
        )


class Misframed(Exception):
    """A reader gave records that do not fit the offsets it stated."""


class Entry(NamedTuple):
    key: str
    value: bytes
    appended_at: int | None = None
    """When it was first appended, if it comes from another log."""


class Place(NamedTuple):
    part: int
    offset: int


class Bounds(NamedTuple):
    first: int
    end: int


class Batch(NamedTuple):
    """Every record with an offset from `start` up to `stop`. Offsets may have gaps."""

    part: int
    start: int
    stop: int
    records: Sequence[Record]
    read: tuple[list[Logged], list[SetAside]] | None = None
    """What `read_records` makes of them, if that was done while the last commit waited for the database."""

    def check(self) -> None:
        """A commit moves the checkpoint to `stop`, so a wrong frame would lose records or repeat them."""
        offsets = [self.start - 1, *(record.offset for record in self.records), self.stop]
        if not all(map(lt, offsets, offsets[1:])):
            raise Misframed(
                f"the records of partition {self.part} are not in order from {self.start} up to {self.stop}"
            )


class Log(ABC):
    name: str

    @property
    @abstractmethod
    def partitions(self) -> int: ...

    @abstractmethod
    def partition_of(self, key: str) -> int: ...

    @abstractmethod
    def append(self, entries: Sequence[Entry]) -> list[Place]:
        """Returns once all are durable. Entries with one key keep their order."""

    @abstractmethod
    def bounds(self) -> dict[int, Bounds]: ...

    @abstractmethod
    def read(self, part: int, start: int, stop: int) -> Iterator[Batch]: ...

    def records(
        self, progress: Callable[[int, int], None] = lambda _done, _total: None
    ) -> Iterator[tuple[int, Record]]:
        """All that it holds now, each with its partition."""
        bounds = dict(sorted(self.bounds().items()))
        done, total = 0, sum(end - first for first, end in bounds.values())
        for part, (first, end) in bounds.items():
            for batch in self.read(part, first, end):
                yield from ((part, record) for record in batch.records)
                progress(done := done + batch.stop - batch.start, total)

    def appending(self) -> AbstractContextManager[object]:
        """Meanwhile, no record is erased."""
        return nullcontext()

    def is_erased(self, part: int, offset: int) -> bool:
        return False

    def loss(self) -> LogLost:
        """What to raise if it lacks records that it once held."""
        return LogLost(self.name)

    def current_partitions(self) -> int:
        """Asked afresh, where `partitions` is remembered."""
        return self.partitions

    def warnings(self) -> list[str]:
        """Ways in which a log that someone else set up could lose records."""
        return []

    def ends(self) -> dict[int, int]:
        return {part: bounds.end for part, bounds in self.bounds().items()}

    def check(self, part: int, bounds: Bounds, position: int) -> None:
        """Raises LogDamaged unless reading can go on from `position`."""
        if position < bounds.first:
            raise LogDamaged(
                f"{self.name} was cut short: partition {part} starts at offset {bounds.first}, "
                "and the records "
                f"from {position} on are needed. Set retention.ms and retention.bytes to -1, and "
                "load your last "
                f"export; to go on with what is left, use {MOVE_TO_A_NEW_LOG}"
            )
        if position > bounds.end:
            raise self.loss()


def ends_of(places: Sequence[Place]) -> dict[int, int]:
    ends: dict[int, int] = {}
    for part, offset in places:
        ends[part] = max(ends.get(part, 0), offset + 1)
    return ends


def as_exported(value: bytes) -> bytes:
    """An export writes a record's JSON in one form, however it was published."""
    with suppress(orjson.JSONDecodeError, TypeError):
        return orjson.dumps(orjson.loads(value))
    return value
