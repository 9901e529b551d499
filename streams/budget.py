"""How much one commit takes on. Its time and memory grow with records times the judges that see each."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..models.engine.judge import Judge
from .log.base import Batch

JUDGEMENTS = 100_000
STATE_BYTES = 64 * 2**20
_OVERHEAD_OF_A_STATE = 1500  # Its key, its row and its place in the cache.
_FEWEST_JUDGEMENTS = 5000  # Or one huge state would be stored again for every event.
_BYTES_OF_A_JUDGEMENT = 1000  # A larger record counts as several, as it may name many paths.


def judges_per_event(judges: Iterable[Judge]) -> int:
    """At most: those of the fleet, and those of the agent that has the most. Never 0."""
    counts = Counter(judge.agent for judge in judges)
    return max(1, counts.pop(None, 0) + max(counts.values(), default=0))


@dataclass
class Budget:
    judgements: int = field(default_factory=lambda: JUDGEMENTS)
    spent: int = 0

    def after(self, state_sizes: Iterable[int]) -> "Budget":
        """For the next commit. States grow slowly, so this one's tell how many of them will fit."""
        state_bytes = sum(size + _OVERHEAD_OF_A_STATE for size in state_sizes)
        fitting = self.spent * STATE_BYTES // state_bytes if state_bytes else JUDGEMENTS
        return Budget(min(JUDGEMENTS, max(_FEWEST_JUDGEMENTS, fitting)))

    def fit(self, sizes: Iterable[int], judges: int) -> int:
        """How many records of these sizes it has room for. A new budget takes one at any cost."""
        count = 0
        for size in sizes:
            if self.spent >= self.judgements:
                break
            self.spent += judges * (1 + size // _BYTES_OF_A_JUDGEMENT)
            count += 1
        return count

    def head(self, batch: Batch, position: int, judges: int) -> Batch:
        """As much as fits of what lies past `position`."""
        records = [record for record in batch.records if record.offset >= position]
        count = self.fit((len(record.value) for record in records), judges)
        stop = records[count].offset if count < len(records) else batch.stop
        return Batch(batch.part, batch.start, stop, records[:count])
