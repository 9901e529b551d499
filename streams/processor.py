"""Runs the commit protocol, and starts again when someone else got there first.

1. Drop ids that are stored already, and step the rest against a copy of the states.
2. Swap the checkpoints, which fences anyone who read the same ones.
3. Write the facts and the changed states, and commit.
4. Only then update the stream tables.

Any number of processes may work on the same partition at once. The checkpoint decides who wins.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from sqlalchemy import Connection

from ..models.engine.cursors import Cursor
from ..models.engine.states import UnstorableState
from ..projections import decisions
from ..projections.changes import Changes
from ..projections.commit import commit
from ..projections.db import checkpoints, generations
from ..projections.db.checkpoints import DECISIONS, Blocked, Checkpoint, Fenced
from ..projections.db.database import Database, SchemaGone
from ..projections.db.generations import Generation
from ..projections.queries import history
from .budget import Budget, states_that_fit
from .judges import Judges
from .log.base import Batch
from .state_cache import MemoryTables, StateCache
from .step import Step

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
        self._judges = Judges(0, partition_of)
        self._last: dict[int, tuple[Checkpoint, dict[str, Cursor]]] = {}
        self._most_states = Budget().states
        self.fenced = 0

    def take(
        self, *batches: Batch, on_commit: Callable[[Sequence[Changes]], None] | None = None
    ) -> list[int]:
        """Returns where each partition now stands. A batch that starts past its checkpoint does not move it.

        Give at most one batch for each partition. What is too much for one commit takes several.
        """
        reached: dict[int, int] = {}
        waiting = list(batches)
        while waiting:
            reached |= self._take_some(waiting, on_commit)
            waiting = [batch for batch in waiting if batch.start <= reached[batch.part] < batch.stop]
        return [reached[batch.part] for batch in batches]

    def _take_some(
        self, batches: Sequence[Batch], on_commit: Callable[[Sequence[Changes]], None] | None
    ) -> dict[int, int]:
        def work(connection: Connection, steps: list[Step]) -> None:
            pairs, generation = list(zip(steps, batches, strict=True)), self._judges.generation
            budget = Budget(self._most_states)
            ids = [key for step, batch in pairs for key in step.read(batch, self._partition_of, budget)]
            known = history.signatures(connection, generation, ids)
            wanted = {batch.part: step.admit(known) for step, batch in pairs}
            states = self._cache.load(connection, generation, wanted)
            for step in steps:
                step.take(states)

        committed = [step.changes for step in self._advance([batch.part for batch in batches], work)]
        if on_commit:
            on_commit(committed)
        return {changes.part: changes.new.position for changes in committed}

    def catch_up(self, part: int) -> float | None:
        """Reads one page of history. Returns how far that has come, from 0 to 1, or None if it is done."""
        [step] = self._advance(
            [part], lambda _, steps: steps[0].catch_up(self._cache, Budget(self._most_states))
        )
        return step.changes.stamp / step.changes.old.position if step.waiting() else None

    def decide(self, batch: Batch) -> bool:
        """Folds records of the decisions log. Returns False if they start past its checkpoint."""

        def fold(connection: Connection, generation: Generation, points: dict[int, Checkpoint]) -> bool:
            old = points[DECISIONS]
            if batch.start <= old.position < batch.stop:
                checkpoints.swap(connection, generation.number, [old._replace(position=batch.stop)])
                new = [record for record in batch.records if record.offset >= old.position]
                decisions.fold(connection, generation.number, new)
            return batch.start <= old.position

        return self._commit(fold)

    def _advance(self, parts: Sequence[int], work: Callable[[Connection, list[Step]], None]) -> list[Step]:
        def attempt(
            connection: Connection, generation: Generation, points: dict[int, Checkpoint]
        ) -> list[Step]:
            if self._judges.generation != generation.number:
                self._judges, self._last = Judges(generation.number, self._partition_of), {}
            self._judges.refresh(connection, points[DECISIONS].position)
            steps = [self._begin(connection, generation, points[part]) for part in parts]
            work(connection, steps)
            commit(connection, generation.number, [step.changes for step in steps])
            return steps

        steps = self._commit(attempt)
        if sizes := [len(body) for step in steps for body in step.changes.states.values()]:
            self._most_states = states_that_fit(sizes)
        for part, step in zip(parts, steps, strict=True):
            self._cache.store(self._judges.generation, part, step.changes.stamp, step.changes.states)
            self._last[part] = step.changes.stored, step.cursors
        return steps

    def _begin(self, connection: Connection, generation: Generation, checkpoint: Checkpoint) -> Step:
        # Taken out, so that after a failure nothing remembered is trusted.
        remembered, cursors = self._last.pop(checkpoint.part, (None, dict[str, Cursor]()))
        if remembered != checkpoint:
            self._cache.distrust(checkpoint.part)
            cursors = checkpoints.read_cursors(connection, generation.number, checkpoint.part)
        return Step(connection, generation, self._judges, checkpoint, cursors)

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
                self._judges.suspend(error.revision, str(error))
