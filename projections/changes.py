"""What one step does to one partition: all that a projection's writer is given."""

from dataclasses import dataclass, field

from ..models.engine.admission import Logged, SetAside
from ..models.engine.collector import Judged
from ..models.engine.cursors import Cursor
from ..models.engine.observer import Observed
from ..models.engine.states import StateKey
from ..models.hypotheses.hypothesis import Revision
from .db.checkpoints import Checkpoint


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
    """In a snapshot, those that have changed since the last one."""
    cursors: dict[str, Cursor] = field(default_factory=dict[str, Cursor])
    """Those that moved."""
    ends: dict[str, int] = field(default_factory=dict[str, int])
    """The `until` of each revision whose end the partition has just heard of."""

    @property
    def part(self) -> int:
        return self.old.part

    @property
    def is_empty(self) -> bool:
        return self.new == self.old and not self.cursors

    @property
    def stored(self) -> Checkpoint:
        """The checkpoint after the commit."""
        return self.new._replace(version=self.old.version + (not self.is_empty))
