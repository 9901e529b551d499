"""Works out what a batch of records, or a page of catching up, does to one partition. It writes nothing."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from sqlalchemy import Connection

from ..models.engine.admission import EventKey, Logged, SetAside, Signature, drop_repeats, read_records
from ..models.engine.cursors import Cursor, earliest_affected
from ..models.engine.judge import Judge, parent_sessions
from ..models.engine.observer import observe, observer_keys
from ..models.engine.segments import Segment, segments_of
from ..models.engine.states import StateKey, States
from ..projections.changes import Changes
from ..projections.db.checkpoints import Checkpoint
from ..projections.db.generations import Generation
from ..projections.queries import history
from .budget import JUDGEMENTS, Budget, judges_per_event
from .judges import Judges
from .log.base import Batch
from .state_cache import StateCache

CATCH_UP_PAGE = 5000
Item = TypeVar("Item")


class Step:
    def __init__(
        self,
        connection: Connection,
        generation: Generation,
        judges: Judges,
        checkpoint: Checkpoint,
        cursors: Mapping[str, Cursor],
    ) -> None:
        self._connection, self._generation, self._judges = connection, generation, judges
        self._old = checkpoint
        self._readable: list[Logged] = []
        self.cursors = dict(cursors)
        self.changes = Changes(checkpoint, checkpoint._replace(decided=judges.decided))
        self._enrol()
        self._live = [judges.runnable[key] for key, cursor in self.cursors.items() if cursor.position is None]

    def _move(self, revision: str, cursor: Cursor) -> None:
        if self.cursors.get(revision) != cursor:
            self.cursors[revision] = self.changes.cursors[revision] = cursor

    def _enrol(self) -> None:
        """Gives new revisions a cursor, applies ends, and parks revisions that cannot run here."""
        offset = self._old.position
        if self._old.decided != self._judges.decided:
            for revision in self._judges.concerning(self._old.part):
                cursor = self.cursors.get(revision.key) or self._first_cursor(revision.terms.since or 0)
                if revision.until is not None and cursor.until is None:
                    cursor = cursor.closed(revision.until, offset)
                    self.changes.ends[revision.key] = revision.until
                self._move(revision.key, cursor)
        for key, cursor in self.cursors.items():
            if cursor.position is None and key not in self._judges.runnable:
                self._move(key, replace(cursor, position=offset))

    def _first_cursor(self, since: int) -> Cursor:
        old = self._old
        if old.position == 0 or since > old.high_at:
            return Cursor()
        number = self._generation.number
        return Cursor(history.first_position_since(self._connection, number, old.part, since, old.position))

    def read(self, batch: Batch, partition_of: Callable[[str], int], budget: Budget) -> list[EventKey]:
        """Returns the ids to look up for `admit`. A batch that starts past the checkpoint is left alone."""
        old, changes = self._old, self.changes
        if batch.start <= old.position < batch.stop:
            width, set_aside = judges_per_event(self._live), list[SetAside]()
            head = budget.head(batch, old.position, width)
            readable = read_records(head.records, old.part, partition_of, set_aside)
            count = budget.fit_sessions([logged.session for logged in readable], width)
            stop = readable[count].offset if count < len(readable) else head.stop
            self._readable = readable[:count]
            changes.set_aside += [record for record in set_aside if record.offset < stop]
            changes.new = changes.new._replace(position=stop)
        return [logged.key for logged in self._readable]

    def admit(self, stored: Mapping[EventKey, Signature]) -> list[StateKey]:
        """Drops repeats. Returns the states to load for `take`."""
        changes = self.changes
        changes.accepted = drop_repeats(self._readable, stored, changes.set_aside)
        changes.duplicates, changes.stamp = len(self._readable) - len(changes.accepted), changes.new.position
        sessions = {logged.session for logged in changes.accepted}
        parents = parent_sessions(logged.event for logged in changes.accepted)
        own = _by_agent(sessions | parents, lambda session: session[0])
        self._live = [judge for judge in self._live if judge.agent in own]
        return [*observer_keys(sessions), *(key for j in self._live for key in j.keys(own[j.agent]))]

    def take(self, stored: Mapping[StateKey, bytes]) -> None:
        changes, states = self.changes, States(stored)
        events, appended = [e.event for e in changes.accepted], [e.appended_at for e in changes.accepted]
        changes.observed = observe(events, self._generation.roles, states, appended)
        placed = changes.observed.seen
        own = _by_agent(changes.observed.segments, lambda segment: segment.session[0])
        changes.states = states.changed()
        self._run(self._live, own, stored)
        changes.new = changes.new._replace(high_at=max([self._old.high_at] + [seen.at for seen in placed]))
        closed = [(key, cursor) for key, cursor in self.cursors.items() if cursor.until is not None]
        if closed and (earliest := earliest_affected(placed)) is not None:
            for key, cursor in closed:
                self._move(key, cursor.woken(earliest, changes.stamp))

    def catch_up(self, cache: StateCache, budget: Budget) -> None:
        """Revisions nearest the end go first, so a long catch-up never holds up a short one."""
        if not (waiting := self.waiting()):
            return
        start, old = max(waiting.values()), self._old
        judges = [self._judges.runnable[key] for key, position in waiting.items() if position == start]
        number, roles = self._generation.number, self._generation.roles
        width = judges_per_event(judges)
        stop = min(start + min(CATCH_UP_PAGE, 1 + JUDGEMENTS // width), old.position)
        page = history.page(self._connection, number, old.part, start, stop, agents_of(judges))
        placed = history.as_seen(page[: budget.fit((len(row.body) for row in page), width)], roles)
        if (count := budget.fit_sessions([seen.session for seen in placed], width)) < len(page):
            stop = page[count].position
        self.changes.stamp = stop
        own = _by_agent(segments_of(placed[:count]), lambda segment: segment.session[0])
        keys = [key for judge in judges for key in judge.keys(_sessions_in(own[judge.agent]))]
        self._run(judges, own, cache.load(self._connection, number, {old.part: keys}))
        for judge in judges:
            self._move(judge.key, self.cursors[judge.key].moved(stop, old.position))

    def _run(
        self,
        judges: Iterable[Judge],
        own: Mapping[str | None, list[Segment]],
        stored: Mapping[StateKey, bytes],
    ) -> None:
        """One judge's states at a time, as a decoded state is many times larger than a stored one."""
        for judge in judges:
            states = States(stored)
            self.changes.judged.append((judge.revision, judge.run(own[judge.agent], states)))
            self.changes.states |= states.changed()

    def waiting(self) -> dict[str, int]:
        """The position of each revision that is behind and can run here."""
        return {
            key: cursor.position or 0
            for key, cursor in self.cursors.items()
            if cursor.behind and key in self._judges.runnable
        }


def _sessions_in(segments: list[Segment]) -> set[tuple[str, str]]:
    parents = parent_sessions(seen.event for segment in segments for seen in segment.events)
    return {segment.session for segment in segments} | parents


def _by_agent(items: Iterable[Item], agent_of: Callable[[Item], str]) -> defaultdict[str | None, list[Item]]:
    """With all of them under None, for the fleet's hypotheses."""
    groups: defaultdict[str | None, list[Item]] = defaultdict(list)
    for item in items:
        groups[agent_of(item)].append(item)
        groups[None].append(item)
    return groups


def agents_of(judges: Iterable[Judge]) -> set[str] | None:
    """The agents whose events these judges need, or None for all."""
    agents = {judge.agent for judge in judges}
    return None if None in agents else {agent for agent in agents if agent is not None}
