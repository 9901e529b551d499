"""The size, timetable and true rates of a synthetic fleet."""

from math import floor, prod
from random import Random
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from ..events import Time
from ..text.times import DAY, MINUTE, SECOND, parse_time

BURST_CALLS = 10  # At least this many, and fewer than twice as many.
BURST_READS = 4
MAX_STEP_MS = 6 * SECOND
MAX_DELAY_MS = 2 * MINUTE
# The pause between bursts then outlasts the probes' windows (15 minutes), but does not cut the session (30).
BURST_EVERY_MS = 20 * MINUTE

Share = Annotated[float, Field(ge=0, le=1)]

_RATES = ("failure_rate", "redundant_read_rate", "unplanned_rate", "unprobed_rate", "unbacked_claim_rate")


class Fleet(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    agents: Annotated[int, Field(ge=1, le=10_000)] = 5
    sessions: Annotated[int, Field(ge=1, le=1_000_000)] = 20
    """Per agent, its subagents' included."""
    calls: Annotated[int, Field(ge=BURST_CALLS, le=100_000)] = 20
    """Tool calls per session."""
    seed: int = 0
    start: Time = parse_time("2026-01-05T09:00:00Z")
    prefix: Annotated[str, Field(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f]+$")] = "sim"
    """Agents are named `sim-1`, `sim-2` and so on."""
    subagent_every: Annotated[int, Field(ge=0)] = 10
    """Every tenth session of an agent has depth 1. With 0, none has."""
    failure_rate: Share = 0.2
    """Failures per call, for every tool."""
    redundant_read_rate: Share = 0.2
    """Reads of lines that were just read and have not changed, per read."""
    unplanned_rate: Share = 0.5
    """Bursts with no planning call at or before their start, per burst."""
    unprobed_rate: Share = 0.4
    """Bursts with no probing call before their first edit, per burst."""
    unbacked_claim_rate: Share = 0.3
    """Claims that the tests pass with no passing run since the last edit, per claim."""
    correlation: Annotated[float, Field(ge=0, lt=1)] = 0.1
    """Between two trials of one session."""
    change_at: Time | None = None
    """Sessions that start from this moment have every rate multiplied by `change_factor`."""
    change_after: Share | None = None
    """The same, as the fraction of each agent's sessions that come before the change."""
    change_factor: Annotated[float, Field(ge=0, le=1000)] = 0.5

    @property
    def bursts(self) -> int:
        """Per session."""
        return self.calls // BURST_CALLS

    @property
    def session_ms(self) -> int:
        """From one session's turn to the next one's."""
        return self.bursts * BURST_EVERY_MS

    def most_redundant(self, factor: float) -> float:
        """The rate if every read that can be redundant is. A burst's first cannot, nor any if all fail."""
        failure, tie = self.failure_rate * factor, self.correlation
        all_fail = prod(
            (failure * (1 - tie) + failed * tie) / (1 - tie + failed * tie) for failed in range(BURST_READS)
        )
        return (1 - all_fail) * (BURST_READS - 1) / BURST_READS

    @model_validator(mode="after")
    def _can_be_simulated(self) -> Self:
        if self.change_at is not None and self.change_after is not None:
            raise ValueError("give change_at or change_after, not both")
        if self.start < 365 * DAY or self.start + duration_ms(self) > parse_time("9000-01-01T00:00Z"):
            raise ValueError("the fleet must run between the years 1971 and 9000")
        for factor in (1,) if change_moment(self) is None else (1, self.change_factor):
            for name in _RATES:
                if getattr(self, name) * factor > 1:
                    raise ValueError(f"{name} times change_factor is more than 1")
            if self.redundant_read_rate * factor > (most := self.most_redundant(factor)):
                raise ValueError(
                    f"redundant_read_rate can be at most {floor(most / factor * 100) / 100} with this "
                    "failure_rate, as a redundant read needs a successful one before it"
                )
        return self


def duration_ms(fleet: Fleet) -> int:
    """No event is later than `start` plus this, and the last is within five minutes of it."""
    last_burst = fleet.sessions * fleet.session_ms - BURST_EVERY_MS
    return last_burst + MAX_DELAY_MS + 2 * BURST_CALLS * MAX_STEP_MS + SECOND


def change_moment(fleet: Fleet) -> int | None:
    """When the rates change. With `change_after`, no session is under way at that moment."""
    if fleet.change_after is None:
        return fleet.change_at
    return fleet.start + round(fleet.change_after * fleet.sessions) * fleet.session_ms


def session_chance(random: Random, rate: float, correlation: float) -> float:
    """One session's own chance of a hit: a beta draw with this mean, which ties its trials this closely."""
    if correlation < 1e-9 or not 1e-9 < rate < 1:
        return rate
    weight = (1 - correlation) / correlation
    return random.betavariate(rate * weight, (1 - rate) * weight)
