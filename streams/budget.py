"""How much one commit takes on. Its time and memory grow with the judges, times records and sessions."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass

from ..models.engine.judge import Judge
from .log.base import Batch

JUDGEMENTS = 100_000
STATE_BYTES = 64 * 2**20
_OVERHEAD_OF_A_ROW = 900
_FIRST_STATES = 5000  # Until a commit has shown how large they are.
_BYTES_OF_A_JUDGEMENT = 1000  # A larger record counts as several, as it may name many paths.


def judges_per_event(judges: Iterable[Judge]) -> int:
    """At most: those of the fleet, and those of the agent that has the most. Never 0."""
    counts = Counter(judge.agent for judge in judges)
    return max(1, counts.pop(None, 0) + max(counts.values(), default=0))


def memory_of(states: int, encoded_bytes: int) -> int:
    """An estimate for states that are held both encoded and decoded, with their keys."""
    return 600 * states + 4 * encoded_bytes


def states_that_fit(sizes: Collection[int]) -> int:
    """In the next commit. States grow slowly, so the sizes in the last snapshot tell."""
    return max(1, STATE_BYTES // (memory_of(1, sum(sizes) // len(sizes)) + _OVERHEAD_OF_A_ROW))


@dataclass
class Budget:
    states: int = _FIRST_STATES
    """How many the commit may touch."""
    judged: int = 0
    touched: int = 0

    def fit_sessions(self, sessions: Sequence[Hashable], judges: int) -> int:
        """How many events, each given by its session, it has room for the states of."""
        known = set[Hashable]()
        for count, session in enumerate(sessions):
            if session not in known:
                if self.touched >= self.states:
                    return count
                known.add(session)
                self.touched += 2 * judges  # The probe's state, and the rate's.
        return len(sessions)

    def fit(self, sizes: Iterable[int], judges: int) -> int:
        """How many records of these sizes it has room for. A new budget takes one at any cost."""
        count = 0
        for size in sizes:
            if self.judged >= JUDGEMENTS:
                break
            self.judged += judges * (1 + size // _BYTES_OF_A_JUDGEMENT)
            count += 1
        return count

    def head(self, batch: Batch, position: int, judges: int) -> Batch:
        """As much as fits of what lies past `position`."""
        records = [record for record in batch.records if record.offset >= position]
        count = self.fit((len(record.value) for record in records), judges)
        stop = records[count].offset if count < len(records) else batch.stop
        return Batch(batch.part, batch.start, stop, records[:count])
