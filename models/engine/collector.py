"""What a judge finds, and the `Out` that collects it from a probe."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ..probes.base import Verdict
from ..sessions import Seen
from .leaps import Reported
from .meter import Meter, Sample

Split = Callable[[Seen], str]
"""Names the group that an event's trials count for."""


class Evidence(NamedTuple):
    seen: Seen
    number: int
    """One event can give several pieces."""
    verdict: Verdict | Literal["skipped"]
    detail: dict[str, Any]

    @property
    def name(self) -> Reported:
        return Reported(self.seen.at, self.seen.session[0], self.seen.event.id, self.number, self.verdict)


class SampleChange(NamedTuple):
    agent: str
    session: str
    sample: Sample
    sign: int


@dataclass
class Judged:
    evidence: list[Evidence] = field(default_factory=list[Evidence])
    samples: list[SampleChange] = field(default_factory=list[SampleChange])
    withdrawn: list[Reported] = field(default_factory=list[Reported])
    """Evidence of earlier batches that rested on a wrong date."""


class Unheard:
    """The `Out` for a subagent that is out of scope."""

    def evidence(self, verdict: Verdict, summary: str, **facts: Any) -> None: ...
    def trial(self, hit: bool) -> None: ...
    def skip(self, reason: str) -> None: ...
    def outcome(self, group: str, calls: int, failures: int) -> None: ...


class Collector:
    """The probe's `Out`. The probe runs on past `until`, and only what it reports is cut off there."""

    seen: Seen
    meter: Meter

    def __init__(self, split: Split | None, compare: bool, until: int | None) -> None:
        self.judged = Judged()
        self._split, self._compare = split, compare
        self._until = float("inf") if until is None else until

    def turn(self, seen: Seen) -> None:
        if self.meter.groups:
            for sample, sign in self.meter.turn(seen):
                if sample.ended_at < self._until:
                    self.judged.samples.append(SampleChange(*seen.session, sample, sign))

    def withdraw(self, reported: Iterable[Reported]) -> None:
        names = {name for name in reported if name.at < self._until}
        if names:
            pieces = self.judged.evidence
            self.judged.withdrawn += sorted(names.difference(piece.name for piece in pieces))
            pieces[:] = [piece for piece in pieces if piece.name not in names]

    def adopt(self, pieces: Iterable[Evidence], seen: Seen) -> None:
        self.seen = seen
        for piece in pieces:
            self._report(piece.verdict, piece.detail)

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
