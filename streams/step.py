"""Works out what a batch of records, or a page of catching up, does to one partition. It stores nothing."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from ..models.engine.admission import EventKey, Logged, SetAside, Signature, drop_repeats, read_records
from ..models.engine.collector import Judged
from ..models.engine.cursors import Cursor, earliest_affected
from ..models.engine.judge import Judge, parent_sessions
from ..models.engine.observer import observe, observer_keys
from ..models.engine.segments import Segment, segments_of
from ..models.engine.states import StateKey
from ..models.events import Event
from ..models.hypotheses.hypothesis import Revision
from ..projections.changes import Changes
from ..projections.db import checkpoints
from ..projections.db.checkpoints import Checkpoint
from ..projections.db.generations import Generation
from ..projections.expiry import dormant
from ..projections.queries import history
from ..projections.states import Owner
from .budget import JUDGEMENTS, Budget, judges_per_event
from .judges import Judges
from .log.base import Batch
from .retention.past import Past
from .retention.waking import woken
from .working_states import WorkingStates

CATCH_UP_PAGE = 5000
Item = TypeVar("Item")


class Step:
    def __init__(
        self,
        past: Past,
        generation: Generation,
        judges: Judges,
        checkpoint: Checkpoint,
        states: WorkingStates,
    ) -> None:
        self._past, self._connection, self._generation, self._judges = (
            past,
            past.connection,
            generation,
            judges,
        )
        self._old, self.states = checkpoint, states
        self._readable: list[Logged] = []
        self._has_woken = False
        self._saved_up_to = (
            checkpoint.position if checkpoint.unsaved_from is None else checkpoint.unsaved_from
        )
        self.changes = Changes(checkpoint, checkpoint._replace(decided=judges.decided), checkpoint.position)
        is_current, states.checkpoint = states.checkpoint == checkpoint, None
        if not is_current:
            states.rewind()
            states.cursors = checkpoints.read_cursors(past.connection, generation.number, checkpoint.part)
        self.cursors = states.cursors
        self._park(self._saved_up_to)
        if not is_current:
            self._step_again()
        self._enrol()
        self._live = self._live_judges()

    def _live_judges(self) -> list[Judge]:
        return [self._judges.runnable[key] for key, cursor in self.cursors.items() if cursor.position is None]

    def _step_again(self) -> None:
        """From the snapshot up to the checkpoint, with no output. No cursor has moved in between."""
        if unsaved := history.unsaved(self._connection, self._generation.number, self._old):
            events, judges = [event for event, _ in unsaved], self._live_judges()
            Step.load({self: self._missing(events, judges)})
            observed = observe(events, self._generation.roles, self.states, [at for _, at in unsaved])
            self._run(judges, observed.segments)

    @staticmethod
    def load(missing: Mapping["Step", list[StateKey]]) -> None:
        """For the steps of one commit. States that have expired are made again from their events."""
        first = next(iter(missing))
        where = first._connection, first._generation.number
        absent = WorkingStates.load(*where, {step.states: keys for step, keys in missing.items()})
        if kept := dormant.among(*where, {key[2:] for key in absent if key.session}):
            expired = {key for key in absent if key[2:] in kept}
            for step, keys in missing.items():
                step._wake(expired.intersection(keys), kept)

    def _wake(self, keys: set[StateKey], kept: Mapping[Owner, Mapping[StateKey, bytes]]) -> None:
        def reached(revision: str) -> int:
            position = self.cursors[revision].position if revision else None
            return self._saved_up_to if position is None else position

        roles, judges = self._generation.roles, self._judges.runnable
        if states := woken(self._past, self._old.part, roles, judges, keys, kept, reached):
            self.states.adopt(states)
            self._has_woken = True

    def _move(self, revision: str, cursor: Cursor) -> None:
        if self.cursors.get(revision) != cursor:
            self.cursors[revision] = self.changes.cursors[revision] = cursor
            self.states.sessions.clear()

    def _park(self, saved_up_to: int) -> None:
        """A revision that cannot run here waits where its stored states are."""
        reported = self._old.position if saved_up_to < self._old.position else None
        for key, cursor in self.cursors.items():
            if cursor.position is None and key not in self._judges.runnable:
                self.states.rewind(key)
                self._move(key, replace(cursor, position=saved_up_to, reported=reported))

    def _enrol(self) -> None:
        """Gives new revisions a cursor, and applies ends."""
        offset = self._old.position
        if self._old.decided != self._judges.decided:
            for revision in self._judges.concerning(self._old.part):
                cursor = self.cursors.get(revision.key) or self._first_cursor(revision.terms.since or 0)
                if revision.until is not None and cursor.until is None:
                    cursor = cursor.closed(revision.until, offset)
                    self.changes.ends[revision.key] = revision.until
                self._move(revision.key, cursor)
            self._park(offset)

    def _first_cursor(self, since: int) -> Cursor:
        old = self._old
        if old.position == 0 or since > old.high_at:
            return Cursor()
        return Cursor(self._past.first_position_since(old.part, since, old.position))

    def read(self, batch: Batch, partition_of: Callable[[str], int], budget: Budget) -> list[Event]:
        """Returns the events to look up for `admit`. A batch past the checkpoint is left alone."""
        old, changes = self._old, self.changes
        if batch.start <= old.position < batch.stop:
            width, set_aside = judges_per_event(self._live), list[SetAside]()
            head = budget.head(batch, old.position, width)
            if batch.read is None:
                readable = read_records(head.records, old.part, partition_of, set_aside)
            elif len(head.records) == len(batch.records):
                readable, set_aside = batch.read
            else:
                readable = [each for each in batch.read[0] if old.position <= each.offset < head.stop]
                set_aside = [each for each in batch.read[1] if old.position <= each.offset]
            if gone := self._judges.forgotten:
                readable = [each for each in readable if not gone.covers(each.event, each.appended_at)]
                bad = {each.offset for each in set_aside}
                bad = {r.offset for r in head.records if r.offset in bad and gone.covers_record("events", r)}
                set_aside = [each for each in set_aside if each.offset not in bad]
            count = budget.fit_sessions([logged.session for logged in readable], width)
            stop = readable[count].offset if count < len(readable) else head.stop
            self._readable = readable[:count]
            changes.set_aside += [record for record in set_aside if record.offset < stop]
            changes.new = changes.new._replace(position=stop)
        return [logged.event for logged in self._readable]

    def admit(self, stored: Mapping[EventKey, Signature]) -> list[StateKey]:
        """Drops repeats. Returns the states to load for `take`."""
        changes = self.changes
        changes.accepted = drop_repeats(self._readable, stored, changes.set_aside)
        changes.duplicates, changes.stamp = len(self._readable) - len(changes.accepted), changes.new.position
        return self._missing([logged.event for logged in changes.accepted], self._live)

    def _missing(self, events: list[Event], judges: list[Judge]) -> list[StateKey]:
        sessions = {(event.agent, event.session) for event in events} | parent_sessions(events)
        if not (sessions := sessions - self.states.sessions):
            return []
        self.states.sessions |= sessions
        own = _by_agent(sessions, lambda session: session[0])
        keys = (key for judge in judges if judge.agent in own for key in judge.keys(own[judge.agent]))
        return self.states.missing([*observer_keys(sessions), *keys])

    def take(self) -> None:
        changes = self.changes
        events, appended = [e.event for e in changes.accepted], [e.appended_at for e in changes.accepted]
        changes.observed = observe(events, self._generation.roles, self.states, appended)
        placed = changes.observed.seen
        changes.judged = self._run(self._live, changes.observed.segments)
        changes.new = changes.new._replace(high_at=max([self._old.high_at] + [seen.at for seen in placed]))
        closed = [(key, cursor) for key, cursor in self.cursors.items() if cursor.until is not None]
        if closed and (earliest := earliest_affected(placed)) is not None:
            for key, cursor in closed:
                self._move(key, cursor.woken(earliest, changes.stamp))

    def catch_up(self, budget: Budget) -> None:
        """Revisions nearest the end go first, so a long catch-up never holds up a short one."""
        if not (waiting := self.waiting()):
            return
        start, old = max(waiting.values()), self._old
        judges = [self._judges.runnable[key] for key, position in waiting.items() if position == start]
        width = judges_per_event(judges)
        stop = min(start + min(CATCH_UP_PAGE, 1 + JUDGEMENTS // width), old.position)
        reported = {judge.key: self.cursors[judge.key].reported or 0 for judge in judges}
        stop = min([stop, *(offset for offset in reported.values() if offset > start)])
        page = self._past.page(old.part, start, stop, agents_of(judges))
        placed = history.as_seen(
            page[: budget.fit((len(row.body) for row in page), width)], self._generation.roles
        )
        if (count := budget.fit_sessions([seen.session for seen in placed], width)) < len(page):
            stop = page[count].position
        self.changes.stamp = stop
        segments = segments_of(placed[:count])
        own = _by_agent(segments, lambda segment: segment.session[0])
        keys = [key for judge in judges for key in judge.keys(_sessions_in(own[judge.agent]))]
        Step.load({self: self.states.missing(keys)})
        self.changes.judged = [each for each in self._run(judges, segments) if reported[each[0].key] <= start]
        for judge in judges:
            self._move(judge.key, self.cursors[judge.key].moved(stop, old.position))

    def _run(self, judges: Iterable[Judge], segments: list[Segment]) -> list[tuple[Revision, Judged]]:
        own = _by_agent(segments, lambda segment: segment.session[0])
        return [(j.revision, j.run(own[j.agent], self.states)) for j in judges if j.agent in own]

    def finish(self, most_unsaved: int) -> None:
        """Adds a snapshot if more offsets than this would lack one.

        A cursor that moves needs one too, so that the same revisions were live for all that lack one.
        """
        changes, start = self.changes, self._saved_up_to
        unsaved = changes.new.position - start
        if changes.cursors or self._has_woken or unsaved > most_unsaved:
            changes.states = self.states.changed()
            changes.new = changes.new._replace(unsaved_from=None, snapshot=1 + secrets.randbits(62))
        elif unsaved:
            changes.new = changes.new._replace(unsaved_from=start)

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
