"""Commits steps, and starts one again when someone else got there first.

Any number of processes may work on the same partition at once. The checkpoint decides who wins.
"""

from collections.abc import Callable
from typing import TypeVar

from sqlalchemy import Connection

from ..models.cursors import Cursor
from ..models.states import UnstorableState
from ..projections import checkpoints, generations, ledger
from ..projections.checkpoints import DECISIONS, Blocked, Checkpoint, Fenced
from ..projections.database import Database, SchemaGone
from ..projections.generations import Generation
from .log import Batch
from .roster import Roster
from .state_cache import MemoryTables, StateCache
from .step import Gap, Outcome, Step

Result = TypeVar("Result")


class Processor:
    """Works on the given generation, or else on whichever is live. For one thread at a time."""

    def __init__(
        self,
        database: Database,
        partition_of: Callable[[str], int],
        cache: StateCache | None = None,
        generation: Generation | None = None,
    ) -> None:
        self._database = database
        self._partition_of = partition_of
        self._cache = cache or StateCache(MemoryTables())
        self._generation = generation
        self._roster = Roster(0, partition_of)
        self._last: dict[int, tuple[Checkpoint, dict[str, Cursor]]] = {}
        self.fenced = 0

    def take(self, batch: Batch) -> Outcome:
        return self._advance(batch.part, lambda step: step.take(batch, self._partition_of))

    def catch_up(self, part: int) -> Outcome:
        return self._advance(part, Step.catch_up)

    def decide(self, batch: Batch) -> None:
        """Folds records of the decisions log."""

        def fold(connection: Connection, generation: Generation, points: dict[int, Checkpoint]) -> None:
            old = points[DECISIONS]
            if batch.start > old.position:
                raise Gap(old.position)
            if batch.stop > old.position:
                checkpoints.swap(connection, generation.number, old, old._replace(position=batch.stop))
                ledger.fold(
                    connection, generation.number, [r for r in batch.records if r.offset >= old.position]
                )

        self._commit(fold)

    def _advance(self, part: int, work: Callable[[Step], Outcome]) -> Outcome:
        def step(connection: Connection, generation: Generation, points: dict[int, Checkpoint]) -> Outcome:
            if self._roster.generation != generation.number:
                self._roster, self._last = Roster(generation.number, self._partition_of), {}
            self._roster.refresh(connection, points[DECISIONS].position)
            # Taken out, so that after a failure nothing remembered is trusted.
            checkpoint, cursors = self._last.pop(part, (None, dict[str, Cursor]()))
            if checkpoint != points[part]:
                self._cache.distrust(part)
                cursors = checkpoints.read_cursors(connection, generation.number, part)
            return work(Step(connection, generation, self._roster, self._cache, points[part], cursors))

        outcome = self._commit(step)
        self._cache.store(self._roster.generation, part, outcome.stamp, outcome.states)
        self._last[part] = outcome.checkpoint, outcome.cursors
        return outcome

    def _commit(self, work: Callable[[Connection, Generation, dict[int, Checkpoint]], Result]) -> Result:
        while True:
            try:
                with self._database.write() as connection:
                    generation = self._generation or generations.live(connection)
                    if points := checkpoints.read_all(connection, generation.number):
                        return work(connection, generation, points)
                    if generation == (self._generation or generations.live(connection)):
                        raise SchemaGone("the projections have lost their checkpoints; run `probanda replay`")
            except Fenced:
                self.fenced += 1
            except Blocked as blocked:
                with self._database.write() as connection:
                    checkpoints.evict_silent_holder(connection, blocked)
            except UnstorableState as error:
                if not error.revision:
                    raise
                self._roster.suspend(error.revision, str(error))
