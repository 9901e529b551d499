"""Reads the logs into a generation, in this process."""

from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..models.decisions import RolesSet, decode_decision
from ..models.engine.admission import Record
from ..models.errors import BadInput
from ..models.forgetting.forgotten import Forgotten, forgetting_in
from ..models.roles.classify import RoleSettings
from ..projections.db import checkpoints, generations, heartbeats
from ..projections.db.checkpoints import DECISIONS, Checkpoint
from ..projections.db.database import Database, SchemaGone
from ..projections.db.generations import Generation
from ..projections.db.schema import Progress as Progress
from ..projections.db.schema import no_progress as no_progress
from ..projections.queries.logged import LogName
from .log.base import MOVE_TO_A_NEW_LOG, Log, LogDamaged, LogLost
from .log.identity import Identity
from .processor import Processor
from .retention.expiry import Expiry
from .runtime.threads import LANES, side_by_side

if TYPE_CHECKING:  # Embedded mode does not pay for importing aiokafka.
    from .log.notice_topic import NoticeTopic

EXPIRE_EVERY = 20_000
_WORTH_LANES = 10_000
_KAFKA_TRUSTED_SECONDS = 5


@dataclass(frozen=True)
class Backend:
    database: Database
    events: Log
    decisions: Log
    close: Callable[[], None]
    has_workers: bool = False
    notices: "NoticeTopic | None" = None
    horizon: Callable[[], int | None] = lambda: None
    """The time before which detail is to expire, if it is."""

    def running_workers(self) -> int:
        if not self.has_workers:
            return 0
        with self.database.read() as connection:
            return len(heartbeats.alive(connection))

    @property
    def logs(self) -> dict[LogName, Log]:
        return {"events": self.events, "decisions": self.decisions}

    def warnings(self) -> list[str]:
        return [*self.events.warnings(), *self.decisions.warnings()]

    def ends(self) -> dict[int, int]:
        """Of both logs, keyed like the checkpoints."""
        return {**self.events.ends(), DECISIONS: self.decisions.ends()[0]}

    def logged_roles(self) -> RoleSettings:
        roles = RoleSettings()
        for batch in self.decisions.read(0, *self.decisions.bounds()[0]):
            for record in batch.records:
                if b'"roles_set"' in record.value:
                    with suppress(BadInput):
                        decision = decode_decision(record.value)
                        roles = decision.roles if isinstance(decision, RolesSet) else roles
        return roles

    def forgettings(self) -> list[Record]:
        return [record for _, record in self.decisions.records() if forgetting_in(record)]

    def forgotten(self) -> Forgotten:
        """As the log has it, which takes no database."""
        return Forgotten(filter(None, map(forgetting_in, self.forgettings())))


@dataclass(frozen=True)
class Position:
    generation: Generation
    points: dict[int, Checkpoint]
    behind: list[tuple[int, str]]

    def lag(self, ends: Mapping[int, int]) -> int:
        return sum(
            max(0, end - self.points[part].position) for part, end in ends.items() if part in self.points
        )

    @property
    def to_catch_up(self) -> set[int]:
        """Partitions with revisions behind, or with decisions that they have not heard of."""
        decided = self.points[DECISIONS].position
        unaware = (p.part for p in self.points.values() if p.part >= 0 and p.position and p.decided < decided)
        return {*unaware, *(part for part, _ in self.behind)}


class Builder:
    def __init__(self, backend: Backend, generation: Generation | None = None) -> None:
        self._backend = backend
        self._generation = generation
        self._processor = self._new_processor()
        trusted = _KAFKA_TRUSTED_SECONDS if backend.has_workers else 0
        self._identities = {
            name: Identity(backend.database, name, log, trusted) for name, log in backend.logs.items()
        }

    def _new_processor(self) -> Processor:
        backend = self._backend
        return Processor(backend.database, backend.events, generation=self._generation)

    def position(self) -> Position:
        with self._backend.database.read() as connection:
            generation = self._generation or generations.live(connection)
            number = generation.number
            if not (points := checkpoints.read_all(connection, number)) and self._generation:
                raise SchemaGone("the projections that were being built are gone; run `probanda replay`")
            return Position(generation, points, checkpoints.behind(connection, number))

    def check(self) -> dict[int, int]:
        """The events log's ends. Raises LogDamaged if it no longer fits the projections."""
        log, position = self._backend.events, self.position()
        count = log.current_partitions()
        if count == log.partitions:  # Before the count is judged, as a topic that was made again may differ.
            self._identities["events"].check(position.generation.number)
        if count != position.generation.partitions:
            self.check_partitions()
        bounds, points = log.bounds(), position.points
        for part, each in bounds.items():
            log.check(part, each, points[part].position)
        return {part: each.end for part, each in bounds.items()}

    def lost_logs(self) -> list[LogName]:
        """Those that lack records which they once held."""
        generation, lost = self.position().generation.number, list[LogName]()
        for name in self._backend.logs:
            try:
                self._identities[name].check(generation)
            except LogLost:
                lost.append(name)
        return lost

    def refuse_lost_logs(self) -> None:
        if lost := self.lost_logs():
            raise self._backend.logs[lost[0]].loss()

    def check_partitions(self) -> None:
        log, expected = self._backend.events, self.position().generation.partitions
        if (count := log.current_partitions()) != expected:
            raise LogDamaged(
                f"{log.name} has {count} partitions and was created with {expected}, so agents would "
                f"change partition and lose their order. To change the count, use {MOVE_TO_A_NEW_LOG}"
            )

    def fold_decisions(self, stop: int | None = None) -> None:
        log = self._backend.decisions
        while True:
            position = self.position()
            start, bounds = position.points[DECISIONS].position, log.bounds()[0]
            self._identities["decisions"].check(position.generation.number)
            log.check(0, bounds, start)
            end = bounds.end if stop is None else stop
            # A new generation hears first of what was forgotten, as that holds for earlier decisions too.
            ahead = (
                [each for each in self._backend.forgettings() if each.offset < end]
                if start == 0 < end
                else []
            )
            if all(self._processor.decide(batch, ahead) for batch in log.read(0, start, end)):
                return  # Or else a rebuild got in between.

    def drain(self, ends: Mapping[int, int], progress: Progress = no_progress) -> None:
        """Reads these partitions up to their ends, and catches up on them."""
        total = self.position().lag(ends)
        while left := (position := self.position()).lag(ends):
            spans = iter([(part, position.points[part].position, end) for part, end in ends.items()])
            if left > _WORTH_LANES and self._backend.database.takes_writes_side_by_side:
                taking = side_by_side([self._take(self._new_processor(), spans) for _ in range(LANES)])
            else:
                taking = self._take(self._processor, spans)
            with closing(taking):
                for taken in taking:
                    left -= taken
                    progress("Processing events", total - left, total)
        parts = sorted(self.position().to_catch_up.intersection(ends))
        for done, part in enumerate(parts):
            while (share := self._processor.catch_up(part)) is not None:
                progress("Reading history", int(1000 * (done + share)), 1000 * len(parts))

    def _take(self, processor: Processor, spans: Iterator[tuple[int, int, int]]) -> Generator[int]:
        """Yields how far each commit moved its partition. Lanes share the spans."""
        for part, start, stop in spans:
            expired_at = start
            for batch in self._backend.events.read(part, start, stop):
                [position] = processor.take(batch)
                if position < batch.stop:  # A rebuild got in between.
                    break
                yield batch.stop - batch.start
                if self._generation and position - expired_at >= EXPIRE_EVERY:
                    # So that a replay needs little more room than its result.
                    expiry = Expiry(self._backend.database, self._backend.events, self._generation.number)
                    yield from (0 for _ in expiry.behind_a_replay(part))
                    expired_at = position
