"""The projections as they stood at a moment, built in a scratch database from what the logs held then."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager

from ..models.engine.admission import Record
from ..models.errors import Refused
from ..models.forgetting.forgotten import forgetting_in
from ..projections.db.sqlite import ScratchDatabase
from .builder import Backend, Progress
from .log.base import Batch, Bounds, Entry, Log, Place
from .pipeline import Pipeline


class _LogUntil(Log):
    """Each record is tested, as a loaded export keeps its times, which need not rise with the offsets."""

    def __init__(self, log: Log, until: int) -> None:
        self.name = log.name
        self._log, self._until, self._bounds = log, until, log.bounds()

    @property
    def partitions(self) -> int:
        return self._log.partitions

    def partition_of(self, key: str) -> int:
        return self._log.partition_of(key)

    def append(self, entries: Sequence[Entry]) -> list[Place]:
        raise Refused("nothing can be logged in the past")

    def bounds(self) -> dict[int, Bounds]:
        return self._bounds

    def read(self, part: int, start: int, stop: int) -> Iterator[Batch]:
        for batch in self._log.read(part, start, stop):
            yield Batch(part, batch.start, batch.stop, list(filter(self._holds, batch.records)))

    def _holds(self, record: Record) -> bool:
        return record.appended_at <= self._until


class _DecisionsUntil(_LogUntil):
    """What was forgotten since is forgotten in the past too, though its bytes may still be in the log."""

    def _holds(self, record: Record) -> bool:
        return super()._holds(record) or forgetting_in(record) is not None


@contextmanager
def pipeline_as_of(live: Pipeline, until: int, progress: Progress) -> Generator[Pipeline]:
    """For reading, in this thread. It writes nothing to the store, and its clock stands at `until`."""
    live.builder.refuse_lost_logs()
    live.builder.check_partitions()
    events, decisions = _LogUntil(live.backend.events, until), _DecisionsUntil(live.backend.decisions, until)
    with closing(ScratchDatabase()) as database:
        past = Pipeline(Backend(database, events, decisions, database.close), lambda: until)
        past.prepare(None)
        past.builder.drain(past.builder.check(), progress)
        yield past
