"""A session's clock, and the stretches that long pauses cut it into."""

from dataclasses import dataclass, field

from .events import Event, SessionEnd
from .roles.acts import NO_ACT, Act
from .text.digests import fingerprint
from .text.times import HOUR, MINUTE

PAUSE_MS = 30 * MINUTE
_CLEARLY_WRONG_MS = 2 * HOUR  # A lone event that is less far behind its session may just be late.
OUTSIDE_SESSIONS = ("unreadable", "experiment", "usage")
"""Types of event that are no step of a session. Usage can come long after its session has ended."""


@dataclass(slots=True)
class Seen:
    """An accepted event, placed in its session."""

    event: Event
    at: int
    """Its time, or the session's latest if that is later. It steps back only when it `rewinds`."""
    act: Act = NO_ACT
    previous_at: int | None = None
    """The session's time before this event."""
    stretch: int = 0
    """How many long pauses the session has had."""
    # Every judge reads these of every event, and a slot is much quicker to reach than a model's field.
    type: str = field(init=False)
    session: tuple[str, str] = field(init=False)
    """The agent and the session's id."""
    depth: int = field(init=False)
    untimed: bool = field(init=False)
    tool: str | None = field(init=False)
    """None unless it is a call."""
    ok: bool | None = field(init=False)

    def __post_init__(self) -> None:
        event = self.event
        self.session, self.depth, self.untimed = (
            (event.agent, event.session),
            event.depth,
            bool(event.untimed),
        )
        if event.type == "tool_call":
            self.type, self.tool, self.ok = "tool_call", event.tool, event.ok
        else:
            self.type, self.tool, self.ok = event.type, None, None

    @property
    def ends_session(self) -> bool:
        """An end that later events have overtaken ends nothing."""
        return self.type == "session_end" and self.event.at >= self.at

    @property
    def rewinds(self) -> bool:
        """It shows that the session's time had been dragged ahead by a wrong date, and sets it back."""
        return self.previous_at is not None and self.at < self.previous_at

    @property
    def is_redated(self) -> bool:
        """It was dated well after it reached the log, so `at` is reckoned from that arrival."""
        return self.at < self.event.at and self.type != "session_end"


@dataclass(slots=True)
class SessionClock:
    first_at: int | None = None
    last_at: int | None = None
    stretch: int = 0
    events: int = 0
    depth: int = 0
    ended: bool = False
    ahead_ms: int = 0
    """How far its publisher's clock is ahead of the log's, while that is known."""
    leapt_from: int | None = None
    """Its time before the latest pause, or before the latest event that was redated."""
    just_leapt: bool = False
    """The last event was such a one, or its first."""
    was_behind: bool = False
    """The last event was dated a pause or more before the session's time."""

    def place(self, event: Event, act: Act, appended_at: int | None = None) -> Seen:
        previous = self.last_at
        if event.type == "session_end":
            # An end moves no clock, so it can affect nothing but rates.
            seen = Seen(event, event.at if previous is None else previous, act, previous, self.stretch)
            self.ended = self.ended or seen.ends_session
            return seen
        at, was_redated = event.at, bool(self.ahead_ms)
        if was_redated or (appended_at is not None and at - appended_at >= PAUSE_MS):
            at = self._redate(at, appended_at)
        if previous is None:
            self.first_at, self.depth = at, event.depth
        elif at < previous:
            at = self._step_back(event, at, previous, was_redated)
        else:
            self.was_behind = False
        pauses = previous is not None and at - previous >= PAUSE_MS
        self.stretch += pauses
        self.just_leapt = pauses or previous is None or at < event.at
        if self.just_leapt:
            self.leapt_from = previous
        self.last_at = at
        self.events += 1
        self.ended = False
        return Seen(event, at, act, previous, self.stretch)

    def _redate(self, at: int, appended_at: int | None) -> int:
        """Nothing happens after it is logged. One offset serves later events too, to keep their gaps."""
        previous = self.last_at
        if appended_at is None or at - appended_at < PAUSE_MS:
            self.ahead_ms = 0
        elif self.ahead_ms:
            if (previous or 0) - (at - self.ahead_ms) >= PAUSE_MS:  # This one is from another clock.
                self.ahead_ms = 0
        elif previous is None or (previous <= appended_at and at - previous >= PAUSE_MS):
            self.ahead_ms = at - appended_at
        return at - self.ahead_ms

    def _step_back(self, event: Event, at: int, previous: int, was_redated: bool) -> int:
        """A late event counts at the session's time. But if that time is the wrong one, it is set back."""
        gap = previous - at - ((event.duration_ms or 0) if event.type == "tool_call" else 0)
        is_behind, is_far = gap >= PAUSE_MS and not event.untimed, gap >= _CLEARLY_WRONG_MS
        resumes = self.leapt_from is not None and at > self.leapt_from - PAUSE_MS
        lone = self.just_leapt and (resumes or self.leapt_from is None)
        rewinds = (
            (lone and was_redated and not self.ahead_ms)
            or (lone and is_behind and is_far)
            or (is_behind and self.was_behind and (is_far or resumes))
        )
        self.was_behind = is_behind and not rewinds
        if not rewinds:
            return previous
        if resumes:
            at = max(at, self.leapt_from or 0)
        self.first_at, self.leapt_from = min(at, self.first_at or at), None
        return at


def end_of(agent: str, session: str, last_at: int, events: int, depth: int) -> SessionEnd:
    """The end of an idle session. Everyone who notices the same silence derives the same id."""
    digest = fingerprint(session)
    return SessionEnd(id=f"end:{digest}:{events}", agent=agent, session=session, at=last_at, depth=depth)


def is_idle_end(event: Event) -> bool:
    return event.type == "session_end" and event.id.startswith("end:")
