"""Runs the commit protocol, and starts again when someone else got there first.

1. Drop ids that are stored already, and step the rest against the states in the stream tables.
2. Swap the checkpoints, which fences anyone who read the same ones.
3. Write the facts, now and then with a snapshot of the states, and commit.
4. Only then hand that snapshot to the changelogs. If the commit failed, go back to the last snapshot.

Any number of processes may work on the same partition at once. The checkpoint decides who wins.
"""

from collections import Counter
from collections.abc import Callable, Container, Sequence
from typing import TypeVar

from sqlalchemy import Connection

from ..models.engine.admission import Record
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
from .log.base import Batch, Log
from .retention.past import Past
from .step import Step
from .working_states import MemoryTables, StateTables, WorkingStates

Result = TypeVar("Result")


class Processor:
    """Works on the given generation, or else on whichever is live. For one thread at a time.

    Up to `most_unsaved` records of a partition may be committed with no snapshot. `memory` is for states.
    """

    def __init__(
        self,
        database: Database,
        log: Log,
        tables: StateTables | None = None,
        generation: Generation | None = None,
        *,
        most_unsaved: int = 0,
        memory: int = 32 * 2**20,
    ) -> None:
        self._database = database
        self._log, self._partition_of = log, log.partition_of
        self._tables = tables or MemoryTables()
        self._generation = generation
        self._most_unsaved, self._memory = most_unsaved, memory
        self._judges = Judges(0, log.partition_of)
        self._states: dict[int, WorkingStates] = {}
        self._most_states = Budget().states
        self.fenced = 0
        self.loaded: Counter[str] = Counter()
        """How many states came from the changelog, and how many from the database."""

    def take(
        self,
        *batches: Batch,
        on_step: Callable[[], object] = lambda: None,
        on_commit: Callable[[Sequence[Changes]], None] = lambda _: None,
    ) -> list[int]:
        """Returns where each partition now stands. A batch that starts past its checkpoint does not move it.

        Give at most one batch for each partition. What is too much for one commit takes several.
        """
        for batch in batches:
            batch.check()
        reached: dict[int, int] = {}
        waiting = list(batches)
        while waiting:
            committed = self._take_some(waiting, on_step)
            on_commit(committed)
            reached |= {changes.part: changes.new.position for changes in committed}
            waiting = [batch for batch in waiting if batch.start <= reached[batch.part] < batch.stop]
        return [reached[batch.part] for batch in batches]

    def _take_some(self, batches: Sequence[Batch], on_step: Callable[[], object]) -> list[Changes]:
        def work(connection: Connection, steps: list[Step]) -> None:
            pairs, generation = list(zip(steps, batches, strict=True)), self._judges.generation
            budget = Budget(self._most_states)
            events = [each for step, batch in pairs for each in step.read(batch, self._partition_of, budget)]
            known = history.firsts(connection, generation, events)
            Step.load({step: step.admit(known) for step in steps})
            for step in steps:
                step.take()
            on_step()

        return [step.changes for step in self._advance([batch.part for batch in batches], work)]

    def catch_up(self, part: int) -> float | None:
        """Reads one page of history. Returns how far that has come, from 0 to 1, or None if it is done."""
        [step] = self._advance([part], lambda _, steps: steps[0].catch_up(Budget(self._most_states)))
        return step.changes.stamp / step.changes.old.position if step.waiting() else None

    def snapshot(self, *parts: int) -> None:
        """Stores the states of these partitions, unless the stored ones are current."""
        self._advance(parts, lambda _connection, _steps: None, saving=True)

    def keep_only(self, parts: Container[int]) -> None:
        """Empties the tables of all other partitions."""
        for part in [part for part in self._states if part not in parts]:
            self._states.pop(part).release()

    def decide(self, batch: Batch, ahead: Sequence[Record] = ()) -> bool:
        """Folds records of the decisions log. Returns False if they start past its checkpoint.

        Those `ahead` are folded before the log's first.
        """
        batch.check()

        def fold(connection: Connection, generation: Generation, points: dict[int, Checkpoint]) -> bool:
            old = points[DECISIONS]
            if batch.start <= old.position < batch.stop:
                checkpoints.swap(connection, generation.number, [old._replace(position=batch.stop)])
                if ahead and old.position == 0:
                    decisions.fold(connection, generation.number, ahead)
                new = [record for record in batch.records if record.offset >= old.position]
                decisions.fold(connection, generation.number, new)
            return batch.start <= old.position

        return self._commit(fold)

    def _advance(
        self, parts: Sequence[int], work: Callable[[Connection, list[Step]], None], *, saving: bool = False
    ) -> list[Step]:
        def attempt(
            connection: Connection, generation: Generation, points: dict[int, Checkpoint]
        ) -> list[Step]:
            if self._judges.generation != generation.number:
                self._judges = Judges(generation.number, self._partition_of)
                self.keep_only(())
            self._judges.refresh(connection, points[DECISIONS].position)
            steps = [self._begin(connection, generation, points[part]) for part in parts]
            work(connection, steps)
            share = self._memory // max(1, len(self._states))
            for step in steps:
                step.finish(0 if saving or step.states.unsaved_memory > share else self._most_unsaved)
            commit(connection, generation.number, [step.changes for step in steps])
            return steps

        steps = self._commit(attempt)
        if sizes := [len(body) for step in steps for body in step.changes.states.values()]:
            self._most_states = states_that_fit(sizes)
        for step in steps:
            step.states.committed(step.changes.stored, step.changes.states)
        if sizes and sum(states.memory for states in self._states.values()) > self._memory:
            for states in self._states.values():
                states.shrink(self._memory // len(self._states))
        return steps

    def _begin(self, connection: Connection, generation: Generation, checkpoint: Checkpoint) -> Step:
        states = self._states.get(checkpoint.part)
        is_current = states is not None and states.checkpoint == checkpoint
        if states is None or not (is_current or (states.snapshot and states.snapshot == checkpoint.snapshot)):
            if states is not None:
                states.release()
            states = WorkingStates(self._tables, checkpoint, self.loaded)
            self._states[checkpoint.part] = states
        return Step(
            Past(connection, generation.number, self._log), generation, self._judges, checkpoint, states
        )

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
