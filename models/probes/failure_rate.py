"""Does a tool fail more often than a limit?"""

from dataclasses import dataclass, field

from ..events import Name
from ..sessions import Seen
from .base import Count, Fraction, Out, Probe


@dataclass(slots=True)
class ToolCounts:
    calls: dict[str, int] = field(default_factory=dict[str, int])
    failures: dict[str, int] = field(default_factory=dict[str, int])


class ToolFailureRate(Probe[ToolCounts]):
    kind = "tool-failure-rate"
    machine = "failure-rate"
    per = "agent"
    unit = "calls"
    hit = "failed"

    tool: Name | None = None
    failure_rate_above: Fraction = 0.3
    min_samples: Count = 20

    def start(self) -> ToolCounts:
        return ToolCounts()

    def step(self, state: ToolCounts, seen: Seen, out: Out) -> None:
        tool, failed = seen.tool, not seen.ok
        if tool is None or seen.ok is None or self.tool not in (None, tool):
            return
        calls = state.calls[tool] = state.calls.get(tool, 0) + 1
        failures = state.failures[tool] = state.failures.get(tool, 0) + failed
        out.trial(failed)
        high = failures / calls >= self.failure_rate_above
        if failed if high else calls % self.min_samples == 0:
            out.evidence(
                "violated" if high else "survived",
                f"{tool} has failed {failures} of {calls} calls",
                tool=tool,
                calls=calls,
                failures=failures,
            )

    def needs(self) -> str:
        return (
            f"{self.min_samples} calls of {self.tool or 'one tool'} with a known outcome, "
            f"or a failure while its rate is at least {self.failure_rate_above:.0%}"
        )

    def default_bound(self) -> float:
        return self.failure_rate_above
