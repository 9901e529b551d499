"""A session's clock, and the stretches that long pauses cut it into."""

from dataclasses import dataclass, field

from .events import Event, SessionEnd
from .roles.acts import NO_ACT, Act
from .text.digests import fingerprint
from .text.times import MINUTE

PAUSE_MS = 30 * MINUTE
OUTSIDE_SESSIONS = ("unreadable", "experiment", "usage")
"""Types of event that are no step of a session. Usage can come long after its session has ended."""


@dataclass(slots=True)
class Seen:
    """An accepted event, placed in its session."""

    event: Event
    at: int
    """Its time, or the session's latest if that is later. Never steps backwards within a session."""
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


@dataclass(slots=True)
class SessionClock:
    first_at: int | None = None
    last_at: int | None = None
    stretch: int = 0
    events: int = 0
    depth: int = 0
    ended: bool = False

    def place(self, event: Event, act: Act) -> Seen:
        previous = self.last_at
        if event.type == "session_end":
            # An end moves no clock, so it can affect nothing but rates.
            seen = Seen(event, event.at if previous is None else previous, act, previous, self.stretch)
            self.ended = self.ended or seen.ends_session
            return seen
        at = event.at
        if previous is None:
            self.first_at, self.depth = at, event.depth
        elif at < previous:
            at = previous
        elif at - previous >= PAUSE_MS:
            self.stretch += 1
        self.last_at = at
        self.events += 1
        self.ended = False
        return Seen(event, at, act, previous, self.stretch)


def end_of(agent: str, session: str, last_at: int, events: int, depth: int) -> SessionEnd:
    """The end of an idle session. Everyone who notices the same silence derives the same id."""
    digest = fingerprint(session)
    return SessionEnd(id=f"end:{digest}:{events}", agent=agent, session=session, at=last_at, depth=depth)
