"""The commit: swap the checkpoints, then write the facts, in the caller's transaction."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection

from ..models.engine.admission import Logged, SetAside
from ..models.engine.cursors import Cursor
from ..models.engine.judge import Judged
from ..models.engine.observer import Observed
from ..models.engine.states import StateKey
from ..models.hypotheses.hypothesis import Revision
from . import imports
from .db import bulk, checkpoints
from .db.checkpoints import Checkpoint
from .writer import PartitionWriter


@dataclass
class Changes:
    """What one step does to one partition."""

    old: Checkpoint
    new: Checkpoint
    stamp: int = 0
    """The offset that the states have reached."""
    accepted: list[Logged] = field(default_factory=list[Logged])
    duplicates: int = 0
    set_aside: list[SetAside] = field(default_factory=list[SetAside])
    observed: Observed = field(default_factory=Observed)
    judged: list[tuple[Revision, Judged]] = field(default_factory=list[tuple[Revision, Judged]])
    states: dict[StateKey, bytes] = field(default_factory=dict[StateKey, bytes])
    cursors: dict[str, Cursor] = field(default_factory=dict[str, Cursor])
    """Those that moved."""
    ends: dict[str, int] = field(default_factory=dict[str, int])
    """The `until` of each revision whose end the partition has just heard of."""

    @property
    def is_empty(self) -> bool:
        return self.new == self.old and not self.cursors

    @property
    def stored(self) -> Checkpoint:
        """The checkpoint after the commit."""
        return self.new._replace(version=self.old.version + (not self.is_empty))


def commit(connection: Connection, generation: int, steps: Sequence[Changes]) -> None:
    """One step for each of some partitions. Sharing the statements keeps small batches cheap."""
    if not (steps := [changes for changes in steps if not changes.is_empty]):
        return
    checkpoints.swap(connection, generation, [changes.new for changes in steps])
    with bulk.gathered(connection):
        for changes in steps:
            writer = PartitionWriter(connection, generation, changes.old.part)
            for revision, until in changes.ends.items():
                writer.retract(revision, until)
            writer.events(changes.accepted, changes.observed.seen, changes.old.high_at)
            writer.observed(changes.observed, changes.accepted)
            writer.set_aside(changes.set_aside)
            writer.judged(changes.judged)
            writer.states(changes.states, changes.stamp)
            writer.cursors(changes.cursors)
    asks = [seen for changes in steps for seen, _ in changes.observed.asks]
    imports.supersede_readouts(connection, generation, asks)
