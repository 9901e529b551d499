"""Runs one revision's probe over events. Live processing, catch-up and backtests all come through here."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ..events import Event
from ..hypotheses.hypothesis import Revision
from ..probes.base import Probe, Verdict
from ..probes.registry import build_probe
from ..sessions import Seen
from .meter import RATES, Meter, Sample
from .segments import Segment
from .states import StateKey, States

VERDICTS = ("violated", "survived", "skipped")
"""In the order of the tallies' columns."""
Split = Callable[[Seen], str]
"""Names the group that an event's trials count for."""


class Evidence(NamedTuple):
    seen: Seen
    number: int
    """One event can give several pieces."""
    verdict: Verdict | Literal["skipped"]
    detail: dict[str, Any]


class SampleChange(NamedTuple):
    agent: str
    session: str
    sample: Sample
    sign: int


@dataclass
class Judged:
    evidence: list[Evidence] = field(default_factory=list[Evidence])
    samples: list[SampleChange] = field(default_factory=list[SampleChange])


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

    def keys(self, sessions: Iterable[tuple[str, str]]) -> list[StateKey]:
        """The states that it may need for these sessions."""
        return [key for session in sessions for key in self._keys(*session)]

    def _keys(self, agent: str, session: str) -> tuple[StateKey, StateKey]:
        own = StateKey(self.probe.machine, self.key, agent, session if self._per_session else "")
        return own, StateKey(RATES, self.key, agent, session)

    def run(self, segments: Iterable[Segment], states: States) -> Judged:
        """Judges its agents since its start. Events outside its labels or depth still end stretches."""
        out, step, holds_trials = _Collector(self), self.probe.step, self._holds_trials
        agent, since = self.agent, self.revision.terms.since or 0
        sessions: dict[tuple[str, str], tuple[Any, Meter]] = {}
        for segment in segments:
            events = segment.events
            if events[-1].at < since or agent not in (None, segment.session[0]):
                continue
            if events[0].at < since:
                events = [seen for seen in events if seen.at >= since]
            if (held := sessions.get(segment.session)) is None:
                own, rates = self._keys(*segment.session)
                held = sessions[segment.session] = states.get(own, self.probe.start), states.get(rates, Meter)
            state, out.meter = held
            out.turn(events[0])
            if segment.is_end:
                self._end(state, events[0], out)
                continue
            if self.probe.follows_subagents:
                self._step_with_subagents(events, states, out)
                continue
            for seen in events if segment.is_plain and not self._labels else filter(self._in_scope, events):
                out.seen = seen
                try:
                    step(state, seen, out)
                    if holds_trials:
                        out.hold(self.probe.open_trials(state, seen))
                except Exception as error:  # A user's probe must not stop the partition.
                    out.skip(f"the probe raised {type(error).__name__}")
        return out.judged

    def _step_with_subagents(self, events: Iterable[Seen], states: States, out: "_Collector") -> None:
        for seen in events:
            (agent, session), parent = seen.session, seen.event.parent_session
            in_scope = self._in_scope(seen)
            if not in_scope and parent is None:
                continue
            state = states.get(self._keys(agent, parent or session)[0], self.probe.start)
            out.seen, heard = seen, out if in_scope else _Unheard()
            try:
                self.probe.step(state, seen, heard)
            except Exception as error:
                heard.skip(f"the probe raised {type(error).__name__}")

    def _end(self, state: Any, seen: Seen, out: "_Collector") -> None:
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


class _Unheard:
    """The `Out` for a subagent that is out of scope."""

    def evidence(self, verdict: Verdict, summary: str, **facts: Any) -> None: ...
    def trial(self, hit: bool) -> None: ...
    def skip(self, reason: str) -> None: ...
    def outcome(self, group: str, calls: int, failures: int) -> None: ...


class _Collector:
    """The probe's `Out`. The probe runs on past `until`, and only what it reports is cut off there."""

    seen: Seen
    meter: Meter

    def __init__(self, judge: Judge) -> None:
        self.judged = Judged()
        self._split, self._compare = judge.split, judge.compare
        self._until = float("inf") if judge.revision.until is None else judge.revision.until

    def turn(self, seen: Seen) -> None:
        if self.meter.groups:
            for sample, sign in self.meter.turn(seen):
                if sample.ended_at < self._until:
                    self.judged.samples.append(SampleChange(*seen.session, sample, sign))

    def hold(self, open_trials: Sequence[bool]) -> None:
        self.meter.hold(self.seen, self._split(self.seen) if self._split else "", open_trials)

    def evidence(self, verdict: Verdict, summary: str, **facts: Any) -> None:
        if verdict not in ("violated", "survived"):
            raise ValueError(verdict)
        self._report(verdict, {"summary": summary, **facts})

    def skip(self, reason: str) -> None:
        self._report("skipped", {"summary": reason})

    def _report(self, verdict: Verdict | Literal["skipped"], detail: dict[str, Any]) -> None:
        pieces = self.judged.evidence
        if self.seen.at < self._until:
            number = pieces[-1].number + 1 if pieces and pieces[-1].seen is self.seen else 0
            pieces.append(Evidence(self.seen, number, verdict, detail))

    def trial(self, hit: bool) -> None:
        if not self._compare:
            self.meter.count(self.seen, self._split(self.seen) if self._split else "", 1, bool(hit))

    def outcome(self, group: str, calls: int, failures: int) -> None:
        if self._compare and calls:
            self.meter.count(self.seen, group, calls, failures)
