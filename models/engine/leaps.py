"""What a judge keeps of an event that leapt ahead in time, until the next shows if its date was right."""

from dataclasses import dataclass, field
from typing import Literal

from ..events import stored_event
from ..roles.acts import Act
from ..sessions import PAUSE_MS, Seen

AGENT_CLOCKS = "clocks"


@dataclass(frozen=True, slots=True, order=True)
class Reported:
    """Names a piece of evidence of one revision."""

    at: int
    agent: str
    event: str
    number: int
    verdict: Literal["violated", "survived", "skipped"]


@dataclass(slots=True)
class Leap:
    event: str
    act: Act
    at: int
    previous_at: int | None
    stretch: int
    state: str
    """The probe's, before the event. The next two are the meter's."""
    groups: dict[str, tuple[int, int]]
    held: tuple[str, int, int] | None
    reported: list[Reported] = field(default_factory=list[Reported])

    def redated(self, following: Seen) -> Seen:
        """The event, halfway between its neighbours."""
        before = following.at if self.previous_at is None else min(self.previous_at, following.at)
        return Seen(stored_event(self.event), (before + following.at) // 2, self.act, before, self.stretch)

    def is_contradicted_by(self, seen: Seen) -> bool:
        """By its own session going back, or by another that goes on from before the leap with no pause."""
        if seen.previous_at is None or seen.at >= self.at:
            return False
        if seen.rewinds:
            return seen.previous_at == self.at
        goes_on = seen.at - seen.previous_at < PAUSE_MS <= self.at - seen.at
        return goes_on and self.previous_at is not None and seen.at >= self.previous_at


@dataclass(slots=True)
class AgentClock:
    """For a probe whose state spans an agent's sessions."""

    latest_at: int | None = None
    leap: Leap | None = None
