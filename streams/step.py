"""Works out what a batch of records, or a page of catching up, does to one partition. It writes nothing."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from ..models.admission import EventKey, Logged, Signature, drop_repeats, read_records
from ..models.cursors import Cursor, earliest_affected
from ..models.judging import Judge
from ..models.observing import observe, observer_keys
from ..models.sessions import Seen
from ..models.states import StateKey, States
from ..projections import history
from ..projections.checkpoints import Checkpoint
from ..projections.commit import Changes
from ..projections.generations import Generation
from .log import Batch
from .roster import Roster
from .state_cache import StateCache

CATCH_UP_PAGE = 5000


class Step:
    def __init__(
        self,
        connection: Connection,
        generation: Generation,
        roster: Roster,
        cache: StateCache,
        checkpoint: Checkpoint,
        cursors: Mapping[str, Cursor],
    ) -> None:
        self._connection, self._generation, self._roster, self._cache = connection, generation, roster, cache
        self._old = checkpoint
        self._readable: list[Logged] = []
        self.cursors = dict(cursors)
        self.changes = Changes(checkpoint, checkpoint._replace(decided=roster.decided))
        self._enrol()

    def _move(self, revision: str, cursor: Cursor) -> None:
        if self.cursors.get(revision) != cursor:
            self.cursors[revision] = self.changes.cursors[revision] = cursor

    def _enrol(self) -> None:
        """Gives new revisions a cursor, applies ends, and parks revisions that cannot run here."""
        offset = self._old.position
        if self._old.decided != self._roster.decided:
            for revision in self._roster.concerning(self._old.part):
                cursor = self.cursors.get(revision.key) or self._first_cursor(revision.terms.since or 0)
                if revision.until is not None and cursor.until is None:
                    cursor = cursor.closed(revision.until, offset)
                    self.changes.ends[revision.key] = revision.until
                self._move(revision.key, cursor)
        for key, cursor in self.cursors.items():
            if cursor.position is None and key not in self._roster.judges:
                self._move(key, replace(cursor, position=offset))

    def _first_cursor(self, since: int) -> Cursor:
        old = self._old
        if old.position == 0 or since > old.high_at:
            return Cursor()
        number = self._generation.number
        return Cursor(history.first_position_since(self._connection, number, old.part, since, old.position))

    def read(self, batch: Batch, partition_of: Callable[[str], int]) -> list[EventKey]:
        """Returns the ids to look up for `take`. A batch that starts past the checkpoint is left alone."""
        old, changes = self._old, self.changes
        if batch.start <= old.position < batch.stop:
            records = [record for record in batch.records if record.offset >= old.position]
            self._readable = read_records(records, old.part, partition_of, changes.set_aside)
            changes.new = changes.new._replace(position=batch.stop)
        return [(logged.event.agent, logged.event.id) for logged in self._readable]

    def take(self, stored: Mapping[EventKey, Signature]) -> None:
        changes = self.changes
        changes.accepted = drop_repeats(self._readable, stored, changes.set_aside)
        changes.duplicates, changes.stamp = len(self._readable) - len(changes.accepted), changes.new.position
        events = [logged.event for logged in changes.accepted]
        states = self._states(observer_keys(events))
        changes.observed = observe(events, self._generation.roles, states)
        changes.states.update(states.changed())
        placed = changes.observed.seen
        if (earliest := earliest_affected(placed)) is not None:
            self._judge(self._live_work(placed))
            for key, cursor in self.cursors.items():
                if cursor.until is not None:
                    self._move(key, cursor.woken(earliest, changes.stamp))
            changes.new = changes.new._replace(high_at=max(self._old.high_at, *(seen.at for seen in placed)))

    def _live_work(self, events: list[Seen]) -> list[tuple[Judge, Sequence[Seen]]]:
        by_agent: defaultdict[str | None, list[Seen]] = defaultdict(list)
        for seen in events:
            by_agent[seen.session[0]].append(seen)
        by_agent[None] = events
        live = (self._roster.judges[key] for key, cursor in self.cursors.items() if cursor.position is None)
        return [(judge, own) for judge in live if (own := by_agent.get(judge.revision.terms.agent))]

    def catch_up(self) -> None:
        """Revisions nearest the end go first, so a long catch-up never holds up a short one."""
        if not (waiting := self.waiting()):
            return
        start, old = max(waiting.values()), self._old
        stop = self.changes.stamp = min(start + CATCH_UP_PAGE, old.position)
        judges = [self._roster.judges[key] for key, position in waiting.items() if position == start]
        page = history.page(self._connection, self._generation, old.part, start, stop, agents_of(judges))
        self._judge([(judge, page) for judge in judges])
        for judge in judges:
            self._move(judge.key, self.cursors[judge.key].moved(stop, old.position))

    def waiting(self) -> dict[str, int]:
        """The position of each revision that is behind and can run here."""
        return {
            key: cursor.position or 0
            for key, cursor in self.cursors.items()
            if cursor.behind and key in self._roster.judges
        }

    def _states(self, keys: Iterable[StateKey]) -> States:
        return States(self._cache.load(self._connection, self._generation.number, self._old.part, keys))

    def _judge(self, work: Iterable[tuple[Judge, Sequence[Seen]]]) -> None:
        selected = [(judge, judge.select(events)) for judge, events in work]
        states = self._states({key for judge, events in selected for key in judge.keys(events)})
        self.changes.judged = [(judge.revision, judge.run(events, states)) for judge, events in selected]
        self.changes.states.update(states.changed())


def agents_of(judges: Iterable[Judge]) -> set[str] | None:
    """The agents whose events these judges need, or None for all."""
    agents = {judge.revision.terms.agent for judge in judges}
    return None if None in agents else {agent for agent in agents if agent is not None}
