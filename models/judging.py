"""Runs one revision's probe over events. Live processing, catch-up and backtests all come through here."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from .hypotheses import Revision
from .meter import RATES, Meter, Sample
from .probes.base import Probe, Verdict
from .probes.registry import build_probe
from .sessions import Seen
from .states import StateKey, States

Split = Callable[[Seen], str]
"""Names the group that an event's trials count for."""

_OUTSIDE_SESSIONS = ("unreadable", "experiment")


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

    def select(self, events: Iterable[Seen]) -> list[Seen]:
        """The events of its agents since its start. Those outside its labels or depth still end stretches."""
        agent, since = self.revision.terms.agent, self.revision.terms.since or 0
        return [
            seen
            for seen in events
            if seen.at >= since
            and agent in (None, seen.event.agent)
            and seen.event.type not in _OUTSIDE_SESSIONS
        ]

    def in_scope(self, seen: Seen) -> bool:
        terms, event = self.revision.terms, seen.event
        if event.type == "session_end" or (event.depth and terms.main_session_only):
            return False
        if event.untimed and self.probe.measures_time:
            return False
        return not terms.labels or event.type == "compaction" or terms.labels.items() <= event.labels.items()

    def keys(self, selected: Iterable[Seen]) -> set[StateKey]:
        sessions = {(seen.event.agent, seen.event.session) for seen in selected}
        return {key for session in sessions for key in self._keys(*session)}

    def _keys(self, agent: str, session: str) -> tuple[StateKey, StateKey]:
        own = StateKey(self.probe.machine, self.key, agent, session if self.probe.per == "session" else "")
        return own, StateKey(RATES, self.key, agent, session)

    def run(self, selected: Sequence[Seen], states: States) -> Judged:
        out = _Collector(self)
        sessions: dict[tuple[str, str], tuple[Any, Meter]] = {}
        for seen in selected:
            session = seen.event.agent, seen.event.session
            if session not in sessions:
                own, rates = self._keys(*session)
                sessions[session] = states.get(own, self.probe.start), states.get(rates, Meter)
            state, meter = sessions[session]
            out.move_to(seen, meter)
            if self.in_scope(seen):
                try:
                    self.probe.step(state, seen, out)
                except Exception as error:  # A user's probe must not stop the partition.
                    out.skip(f"the probe raised {type(error).__name__}")
        return out.judged


class _Collector:
    """The probe's `Out`. The probe runs on past `until`, and only what it reports is cut off there."""

    _seen: Seen
    _meter: Meter

    def __init__(self, judge: Judge) -> None:
        self.judged = Judged()
        self._judge = judge
        self._until = float("inf") if judge.revision.until is None else judge.revision.until

    def move_to(self, seen: Seen, meter: Meter) -> None:
        self._seen, self._meter = seen, meter
        if meter.groups:
            for sample, sign in meter.turn(seen):
                if sample.ended_at < self._until:
                    self.judged.samples.append(
                        SampleChange(seen.event.agent, seen.event.session, sample, sign)
                    )

    def evidence(self, verdict: Verdict, summary: str, **facts: Any) -> None:
        if verdict not in ("violated", "survived"):
            raise ValueError(verdict)
        self._report(verdict, {"summary": summary, **facts})

    def skip(self, reason: str) -> None:
        self._report("skipped", {"summary": reason})

    def _report(self, verdict: Verdict | Literal["skipped"], detail: dict[str, Any]) -> None:
        pieces = self.judged.evidence
        if self._seen.at < self._until:
            number = pieces[-1].number + 1 if pieces and pieces[-1].seen is self._seen else 0
            pieces.append(Evidence(self._seen, number, verdict, detail))

    def trial(self, hit: bool) -> None:
        judge = self._judge
        if not judge.compare:
            self._meter.count(self._seen, judge.split(self._seen) if judge.split else "", 1, bool(hit))

    def outcome(self, group: str, calls: int, failures: int) -> None:
        if self._judge.compare and calls:
            self._meter.count(self._seen, group, calls, failures)
