"""One transaction on one partition: a batch of new records, or a page of catching up.

1. Drop ids that are stored already, and step the rest against a copy of the states.
2. Swap the checkpoint, which fences anyone who read the same one.
3. Write the facts and the changed states. The caller commits, and only then updates the stream tables.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection

from ..models.admission import Logged, SetAside, drop_repeats, read_records
from ..models.cursors import Cursor, earliest_affected
from ..models.hypotheses import Revision
from ..models.judging import Judge, Judged
from ..models.observing import observe, observer_keys
from ..models.sessions import Seen
from ..models.states import StateKey, States
from ..projections import checkpoints, history
from ..projections.checkpoints import Checkpoint
from ..projections.commit import PartitionWriter
from ..projections.generations import Generation
from .log import Batch
from .roster import Roster
from .state_cache import StateCache

CATCH_UP_PAGE = 5000


class Gap(Exception):
    """The batch starts past the checkpoint. Reading must go back to `position`."""

    def __init__(self, position: int) -> None:
        super().__init__(position)
        self.position = position


@dataclass
class Outcome:
    checkpoint: Checkpoint
    cursors: dict[str, Cursor]
    states: dict[StateKey, bytes] = field(default_factory=dict[StateKey, bytes])
    stamp: int = 0
    accepted: list[Logged] = field(default_factory=list[Logged])
    duplicates: int = 0
    set_aside: int = 0
    behind: bool = False
    """Whether there is catching up left that this process can do."""


class Step:
    def __init__(
        self,
        connection: Connection,
        generation: Generation,
        roster: Roster,
        cache: StateCache,
        checkpoint: Checkpoint,
        cursors: dict[str, Cursor],
    ) -> None:
        self._connection, self._generation, self._roster, self._cache = connection, generation, roster, cache
        self._old, self._stored_cursors = checkpoint, cursors
        self._writer = PartitionWriter(connection, generation.number, checkpoint.part)
        self._cursors = dict(cursors)
        self._retractions: dict[str, int] = {}
        self._changed: dict[StateKey, bytes] = {}
        self._enrol()

    def _enrol(self) -> None:
        """Gives new revisions a cursor, applies ends, and parks revisions that cannot run here."""
        offset = self._old.position
        if self._old.decided != self._roster.decided:
            for revision in self._roster.concerning(self._old.part):
                cursor = self._cursors.get(revision.key) or self._first_cursor(revision.terms.since or 0)
                if revision.until is not None and cursor.until is None:
                    cursor = cursor.closed(revision.until, offset)
                    self._retractions[revision.key] = revision.until
                self._cursors[revision.key] = cursor
        for key, cursor in self._cursors.items():
            if cursor.position is None and key not in self._roster.judges:
                self._cursors[key] = replace(cursor, position=offset)

    def _first_cursor(self, since: int) -> Cursor:
        old = self._old
        if old.position == 0 or since > old.high_at:
            return Cursor()
        number = self._generation.number
        return Cursor(history.first_position_since(self._connection, number, old.part, since, old.position))

    def take(self, batch: Batch, partition_of: Callable[[str], int]) -> Outcome:
        old = self._old
        if batch.start > old.position:
            raise Gap(old.position)
        records = [record for record in batch.records if record.offset >= old.position]
        stop = max(batch.stop, old.position)
        aside: list[SetAside] = []
        readable = read_records(records, old.part, partition_of, aside)
        ids = ((logged.event.agent, logged.event.id) for logged in readable)
        fresh = drop_repeats(
            readable, history.signatures(self._connection, self._generation.number, ids), aside
        )

        events = [logged.event for logged in fresh]
        states = self._states(observer_keys(events))
        observed = observe(events, self._generation.roles, states)
        self._changed.update(states.changed())
        judged = self._judge(self._live_work(observed.seen))
        if (earliest := earliest_affected(observed.seen)) is not None:
            self._cursors = {key: cursor.woken(earliest, stop) for key, cursor in self._cursors.items()}
        high_at = max([old.high_at, *(seen.at for seen in observed.seen)])

        outcome = self._swap(old._replace(position=stop, high_at=high_at), stamp=stop)
        self._writer.events(fresh, observed.seen, old.high_at)
        self._writer.observed(observed, fresh)
        self._writer.set_aside(aside)
        self._writer.judged(judged)
        return replace(outcome, accepted=fresh, duplicates=len(readable) - len(fresh), set_aside=len(aside))

    def _live_work(self, events: list[Seen]) -> list[tuple[Judge, Sequence[Seen]]]:
        by_agent: defaultdict[str | None, list[Seen]] = defaultdict(list)
        for seen in events:
            by_agent[seen.event.agent].append(seen)
        by_agent[None] = events
        live = (self._roster.judges[key] for key, cursor in self._cursors.items() if cursor.position is None)
        return [
            (judge, by_agent[judge.revision.terms.agent])
            for judge in live
            if judge.revision.terms.agent in by_agent
        ]

    def catch_up(self) -> Outcome:
        """Revisions nearest the end go first, so a long catch-up never holds up a short one."""
        waiting = self._waiting()
        if not waiting:
            return self._swap(self._old, stamp=0)
        start = max(waiting.values())
        stop = min(start + CATCH_UP_PAGE, self._old.position)
        judges = [self._roster.judges[key] for key, position in waiting.items() if position == start]
        page = history.page(
            self._connection, self._generation, self._old.part, start, stop, agents_of(judges)
        )
        judged = self._judge([(judge, page) for judge in judges])
        for judge in judges:
            self._cursors[judge.key] = self._cursors[judge.key].moved(stop, self._old.position)
        outcome = self._swap(self._old, stamp=stop)
        self._writer.judged(judged)
        return outcome

    def _waiting(self) -> dict[str, int]:
        return {
            key: cursor.position or 0
            for key, cursor in self._cursors.items()
            if cursor.behind and key in self._roster.judges
        }

    def _states(self, keys: Iterable[StateKey]) -> States:
        return States(self._cache.load(self._connection, self._generation.number, self._old.part, keys))

    def _judge(self, work: Iterable[tuple[Judge, Sequence[Seen]]]) -> list[tuple[Revision, Judged]]:
        selected = [(judge, judge.select(events)) for judge, events in work]
        states = self._states({key for judge, events in selected for key in judge.keys(events)})
        judged = [(judge.revision, judge.run(events, states)) for judge, events in selected]
        self._changed.update(states.changed())
        return judged

    def _swap(self, new: Checkpoint, stamp: int) -> Outcome:
        new = new._replace(decided=self._roster.decided)
        moved = {
            key: cursor for key, cursor in self._cursors.items() if self._stored_cursors.get(key) != cursor
        }
        if new != self._old or moved:
            new = checkpoints.swap(self._connection, self._generation.number, self._old, new)
            for revision, until in self._retractions.items():
                self._writer.retract(revision, until)
            self._writer.cursors(moved)
            self._writer.states(self._changed, stamp)
        return Outcome(new, self._cursors, self._changed, stamp, behind=bool(self._waiting()))


def agents_of(judges: Iterable[Judge]) -> set[str] | None:
    """The agents whose events these judges need, or None for all."""
    agents = {judge.revision.terms.agent for judge in judges}
    return None if None in agents else {agent for agent in agents if agent is not None}
