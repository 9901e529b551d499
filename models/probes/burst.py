"""Does the agent plan, or look around, before a run of calls?"""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

from ..sessions import Seen
from ..text.times import MINUTE, format_duration
from .base import Count, Duration, Out, Probe


@dataclass(slots=True)
class Burst:
    started_at: int = 0
    calls: int = 0
    counted: int = 0
    """The calls that count towards the probe's minimum."""
    known: int = 0
    failures: int = 0
    prepared: bool | None = None
    long_enough: bool = False
    judged: bool = False


@dataclass(slots=True)
class Bursts:
    last_call_at: int | None = None
    prepared_at: int | None = None
    """The latest planning, or probing, call."""
    current: Burst = field(default_factory=Burst)

    def prepared_within(self, window_ms: int, at: int) -> bool:
        return self.prepared_at is not None and at - self.prepared_at <= window_ms


class BurstProbe(Probe[Bursts]):
    machine = "burst"
    unit = "bursts"
    words: ClassVar[tuple[str, str]]
    preparation: ClassVar[tuple[str, str]]

    burst_gap_ms: Duration = MINUTE

    @abstractmethod
    def _advance(self, state: Bursts, seen: Seen) -> bool:
        """Count the call and fix `prepared` when it is time. Returns whether the burst is long enough."""

    def start(self) -> Bursts:
        return Bursts()

    def step(self, state: Bursts, seen: Seen, out: Out) -> None:
        if seen.tool is None:
            return
        if state.last_call_at is None or seen.at - state.last_call_at > self.burst_gap_ms:
            state.current = Burst(started_at=seen.at)
        state.last_call_at = seen.at
        burst = state.current
        burst.calls += 1
        if seen.ok is not None:
            burst.known += 1
            if not seen.ok:
                burst.failures += 1
        if self._advance(state, seen):
            self._judge(burst, seen.ok, out)

    def _judge(self, burst: Burst, ok: bool | None, out: Out) -> None:
        word = self.words[not burst.prepared]
        if burst.long_enough:
            out.outcome(word, ok is not None, ok is False)
        else:
            burst.long_enough = True
            out.trial(not burst.prepared)
            out.outcome(word, burst.known, burst.failures)
        if not burst.judged and burst.prepared == (burst.failures == 0):
            burst.judged = True
            out.evidence(
                "survived" if burst.prepared else "violated",
                f"a burst of {burst.calls} calls with {self.preparation[not burst.prepared]} "
                f"first, and {burst.failures or 'none'} failed",
                calls=burst.calls,
                failures=burst.failures,
                startedAt=burst.started_at,
            )

    def _needs(self, length: str) -> str:
        return (
            f"a burst of {length} with no gap over {format_duration(self.burst_gap_ms)}, "
            f"either with {self.preparation[0]} first and no failure, or without and with one"
        )

    def default_bound(self) -> float:
        return 0.5


class PlanBeforeAction(BurstProbe):
    kind = "plan-before-action"
    words = groups = ("planned", "unplanned")
    preparation = ("a plan", "no plan")
    hit = "were unplanned"

    min_steps: Count = 5
    plan_window_ms: Duration = 3 * MINUTE

    def _advance(self, state: Bursts, seen: Seen) -> bool:
        burst = state.current
        if seen.act.role == "planning":
            state.prepared_at = seen.at
        if burst.prepared is None:
            burst.prepared = state.prepared_within(self.plan_window_ms, seen.at)
        burst.counted += 1
        return burst.counted >= self.min_steps

    def needs(self) -> str:
        return self._needs(f"{self.min_steps} calls")


class ProbeBeforeAction(BurstProbe):
    kind = "probe-before-action"
    words = groups = ("probed", "unprobed")
    preparation = ("an inspection command", "no inspection command")
    hit = "began with no inspection command, such as `git status` or `ls`"

    min_actions: Count = 3
    probe_window_ms: Duration = 15 * MINUTE

    def _advance(self, state: Bursts, seen: Seen) -> bool:
        burst = state.current
        if seen.act.role == "mutating":
            if burst.prepared is None:
                burst.prepared = state.prepared_within(self.probe_window_ms, seen.at)
            burst.counted += 1
        elif seen.act.probing:
            state.prepared_at = seen.at
        return burst.counted >= self.min_actions

    def needs(self) -> str:
        return self._needs(f"{self.min_actions} mutating calls")
