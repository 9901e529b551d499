"""Runs one revision's probe over events. Live processing, catch-up and backtests all come through here."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ..events import Event, encode_event
from ..hypotheses.hypothesis import Revision
from ..probes.base import Probe
from ..probes.registry import build_probe
from ..sessions import PAUSE_MS, Seen
from .collector import Collector, Judged, Split, Unheard
from .leaps import AGENT_CLOCKS, AgentClock, Leap
from .meter import RATES, Meter
from .segments import Segment
from .states import StateKey, States

VERDICTS = ("violated", "survived", "skipped")
"""In the order of the tallies' columns."""


def parent_sessions(events: Iterable[Event]) -> set[tuple[str, str]]:
    """Their states are needed too, by the probes that follow subagents."""
    return {(event.agent, event.parent_session) for event in events if event.parent_session}


class Judge:
    """With `compare`, samples hold the calls and failures of the probe's two groups, not its trials."""

    def __init__(self, revision: Revision, *, split: Split | None = None, compare: bool = False) -> None:
        self.revision = revision
        self.key, self.agent = revision.key, revision.terms.agent
        self.probe: Probe[Any] = build_probe(revision.terms.kind, revision.terms.parameters)
        self.split = split
        self.compare = compare
        self._holds_trials = not compare and type(self.probe).open_trials is not Probe[Any].open_trials
        self._main_only, self._labels = revision.terms.main_session_only, revision.terms.labels.items()
        self._per_session, self._measures_time = self.probe.per == "session", self.probe.measures_time
        self._undoes_leaps = self._measures_time and not self.probe.follows_subagents

    def keys(self, sessions: Iterable[tuple[str, str]]) -> list[StateKey]:
        """The states that it may need for these sessions."""
        keys = [key for session in sessions for key in self._keys(*session)]
        if self._undoes_leaps and not self._per_session:
            keys += {self._clock_key(key.agent) for key in keys}
        return keys

    def _clock_key(self, agent: str) -> StateKey:
        return StateKey(AGENT_CLOCKS, self.key, agent, "")

    def _keys(self, agent: str, session: str) -> tuple[StateKey, StateKey]:
        own = StateKey(self.probe.machine, self.key, agent, session if self._per_session else "")
        return own, StateKey(RATES, self.key, agent, session)

    def run(self, segments: Iterable[Segment], states: States) -> Judged:
        """Judges its agents since its start. Events outside its labels or depth still end stretches."""
        out = Collector(self.split, self.compare, self.revision.until)
        agent, since = self.agent, self.revision.terms.since or 0
        sessions: dict[tuple[str, str], tuple[StateKey, Meter]] = {}
        for segment in segments:
            events, first = segment.events, segment.events[0]
            if agent not in (None, segment.session[0]) or (events[-1].at < since and not first.rewinds):
                continue
            if (held := sessions.get(segment.session)) is None:
                own, rates = self._keys(*segment.session)
                held = sessions[segment.session] = own, states.get(rates, Meter)
            own, out.meter = held
            if first.at < since:
                events = [seen for seen in events if seen.at >= since]
            out.turn(first if first.rewinds else events[0])  # As if a batch had begun at its start.
            clock = self._mind_the_clock(segment, events, own, states, out) if self._undoes_leaps else None
            state, before = states.get(own, self.probe.start), len(out.judged.evidence)
            if segment.is_end:
                self._end(state, first, out)
            elif self.probe.follows_subagents:
                self._step_with_subagents(events, states, out)
            else:
                plain = segment.is_plain and not self._labels
                self._step(state, events if plain else filter(self._in_scope, events), out)
            if clock and clock.leap:
                clock.leap.reported += [piece.name for piece in out.judged.evidence[before:]]
        return out.judged

    def _step(self, state: Any, events: Iterable[Seen], out: Collector) -> None:
        step, holds_trials = self.probe.step, self._holds_trials
        for seen in events:
            out.seen = seen
            try:
                step(state, seen, out)
                if holds_trials:
                    out.hold(self.probe.open_trials(state, seen))
            except Exception as error:  # A user's probe must not stop the partition.
                out.skip(f"the probe raised {type(error).__name__}")

    def _mind_the_clock(
        self, segment: Segment, events: Sequence[Seen], own: StateKey, states: States, out: Collector
    ) -> Meter | AgentClock:
        """Undoes a leap that this segment contradicts, and prepares to undo its own."""
        clock = out.meter if self._per_session else states.get(self._clock_key(own.agent), AgentClock)
        if segment.is_end:
            return clock
        first, leap, clock.leap = segment.events[0], clock.leap, None
        latest = clock.latest_at if isinstance(clock, AgentClock) else first.previous_at
        if leap and leap.is_contradicted_by(first):
            self._judge_again(leap, first, own, states, out)
            latest = first.at
        elif (
            first.rewinds and latest == first.previous_at
        ):  # Too far back to undo, so the probe starts again.
            states.restore(own, self.probe.start, None)
            latest = first.at
        if isinstance(clock, AgentClock):
            clock.latest_at = max(latest or 0, segment.events[-1].at)
        if len(segment.events) == len(events) == 1 and self._leaps(first, latest):
            states.get(own, self.probe.start)
            event, state = encode_event(first.event).decode(), states.encoded(own).decode()
            trials = dict(out.meter.groups), out.meter.held
            clock.leap = Leap(event, first.act, first.at, latest, first.stretch, state, *trials)
        return clock

    def _leaps(self, seen: Seen, latest: int | None) -> bool:
        if (
            latest is None
        ):  # Nothing says when a session's first event happened, so that one is just forgotten.
            return not self._per_session
        return seen.at - latest >= PAUSE_MS or (seen.is_redated and seen.at >= latest)

    def _judge_again(
        self, leap: Leap, following: Seen, own: StateKey, states: States, out: Collector
    ) -> None:
        state, seen = states.restore(own, self.probe.start, leap.state.encode()), leap.redated(following)
        out.withdraw(leap.reported)
        again = Collector(self.split, self.compare, None)
        if (seen.session, seen.stretch) == (following.session, following.stretch):
            again.meter, out.meter.groups, out.meter.held = out.meter, leap.groups, leap.held
        else:
            again.meter = Meter()  # Its trials stay as they were counted.
        if seen.at >= (self.revision.terms.since or 0) and self._in_scope(seen):
            self._step(state, [seen], again)
        # Dated like the event that set it right, so that a revision's end cuts off both or neither.
        out.adopt(again.judged.evidence, replace(seen, at=following.at))

    def _step_with_subagents(self, events: Iterable[Seen], states: States, out: Collector) -> None:
        for seen in events:
            (agent, session), parent = seen.session, seen.event.parent_session
            in_scope = self._in_scope(seen)
            if not in_scope and parent is None:
                continue
            state = states.get(self._keys(agent, parent or session)[0], self.probe.start)
            out.seen, heard = seen, out if in_scope else Unheard()
            try:
                self.probe.step(state, seen, heard)
            except Exception as error:
                heard.skip(f"the probe raised {type(error).__name__}")

    def _end(self, state: Any, seen: Seen, out: Collector) -> None:
        if seen.ends_session:
            out.seen = seen
            try:
                self.probe.end(state, seen, out)
            except Exception as error:
                out.skip(f"the probe raised {type(error).__name__}")

    def _in_scope(self, seen: Seen) -> bool:
        if (seen.depth and self._main_only) or (seen.untimed and self._measures_time):
            return False
        return not self._labels or seen.type == "compaction" or self._labels <= seen.event.labels.items()
