"""Runs one revision's probe over events. Live processing, catch-up and backtests all come through here."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from .hypotheses import Revision
from .meter import RATES, Meter, Sample
from .probes.base import Probe, Verdict
from .probes.registry import build_probe
from .sessions import OUTSIDE_SESSIONS, Seen
from .states import StateKey, States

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


class Judge:
    """With `compare`, samples hold the calls and failures of the probe's two groups, not its trials."""

    def __init__(self, revision: Revision, *, split: Split | None = None, compare: bool = False) -> None:
        self.revision = revision
        self.key = revision.key
        self.probe: Probe[Any] = build_probe(revision.terms.kind, revision.terms.parameters)
        self.split = split
        self.compare = compare
        self._holds_trials = not compare and type(self.probe).open_trials is not Probe[Any].open_trials
        self._main_only, self._labels = revision.terms.main_session_only, revision.terms.labels.items()

    def select(self, events: Iterable[Seen]) -> list[Seen]:
        """The events of its agents since its start. Those outside its labels or depth still end stretches."""
        agent, since = self.revision.terms.agent, self.revision.terms.since or 0
        if agent is not None:
            events = [seen for seen in events if seen.session[0] == agent]
        return [seen for seen in events if seen.at >= since and seen.type not in OUTSIDE_SESSIONS]

    def in_scope(self, seen: Seen) -> bool:
        if seen.type == "session_end" or (seen.depth and self._main_only):
            return False
        if seen.untimed and self.probe.measures_time:
            return False
        return not self._labels or seen.type == "compaction" or self._labels <= seen.event.labels.items()

    def keys(self, selected: Iterable[Seen]) -> set[StateKey]:
        return {key for session in {seen.session for seen in selected} for key in self._keys(*session)}

    def _keys(self, agent: str, session: str) -> tuple[StateKey, StateKey]:
        own = StateKey(self.probe.machine, self.key, agent, session if self.probe.per == "session" else "")
        return own, StateKey(RATES, self.key, agent, session)

    def run(self, selected: Sequence[Seen], states: States) -> Judged:
        out, step, in_scope = _Collector(self), self.probe.step, self.in_scope
        sessions: dict[tuple[str, str], tuple[Any, Meter]] = {}
        for seen in selected:
            if (held := sessions.get(seen.session)) is None:
                own, rates = self._keys(*seen.session)
                held = sessions[seen.session] = states.get(own, self.probe.start), states.get(rates, Meter)
            state, meter = held
            out.seen, out.meter = seen, meter
            if meter.ended_at is not None or meter.stretch != seen.stretch or seen.type == "session_end":
                out.turn()
            if in_scope(seen):
                try:
                    step(state, seen, out)
                    if self._holds_trials:
                        group = self.split(seen) if self.split else ""
                        meter.hold(seen, group, self.probe.open_trials(state, seen))
                except Exception as error:  # A user's probe must not stop the partition.
                    out.skip(f"the probe raised {type(error).__name__}")
        return out.judged


class _Collector:
    """The probe's `Out`. The probe runs on past `until`, and only what it reports is cut off there."""

    seen: Seen
    meter: Meter

    def __init__(self, judge: Judge) -> None:
        self.judged = Judged()
        self._judge = judge
        self._until = float("inf") if judge.revision.until is None else judge.revision.until

    def turn(self) -> None:
        if self.meter.groups:
            for sample, sign in self.meter.turn(self.seen):
                if sample.ended_at < self._until:
                    self.judged.samples.append(SampleChange(*self.seen.session, sample, sign))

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
        judge = self._judge
        if not judge.compare:
            self.meter.count(self.seen, judge.split(self.seen) if judge.split else "", 1, bool(hit))

    def outcome(self, group: str, calls: int, failures: int) -> None:
        if self._judge.compare and calls:
            self.meter.count(self.seen, group, calls, failures)
