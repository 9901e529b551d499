"""What is recorded of every event, whatever the hypotheses: its session, its role and its ask readout."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from ..events import Event
from ..probes.asks import Looking, Readout
from ..roles.acts import NO_ACT, Act
from ..roles.classify import Roles
from ..sessions import OUTSIDE_SESSIONS, Seen, SessionClock
from .segments import Segment, segments_of
from .states import StateKey, States

SESSIONS = "sessions"
ASKS = "asks"


@dataclass
class Observed:
    seen: list[Seen] = field(default_factory=list[Seen])
    """One for each event, in order."""
    segments: list[Segment] = field(default_factory=list[Segment])
    sessions: dict[tuple[str, str], SessionClock] = field(default_factory=dict[tuple[str, str], SessionClock])
    asks: list[tuple[Seen, Readout]] = field(default_factory=list[tuple[Seen, Readout]])


def act_of(event: Event, roles: Roles) -> Act:
    return roles.classify(event) if event.type == "tool_call" else NO_ACT


def observer_keys(sessions: Iterable[tuple[str, str]]) -> list[StateKey]:
    return [StateKey(machine, "", *session) for session in sessions for machine in (SESSIONS, ASKS)]


def observe(events: Sequence[Event], roles: Roles, states: States, appended: Iterable[int] = ()) -> Observed:
    """`appended` gives the time at which each event reached the log."""
    observed = Observed()
    clocks, placed = observed.sessions, observed.seen
    for event, appended_at in zip_longest(events, appended):
        if event.type in OUTSIDE_SESSIONS:
            placed.append(Seen(event, event.at))
            continue
        session = event.agent, event.session
        if (clock := clocks.get(session)) is None:
            clock = clocks[session] = states.get(StateKey(SESSIONS, "", *session), SessionClock)
        placed.append(clock.place(event, act_of(event, roles), appended_at))
    observed.segments = segments_of(placed)
    counters = {session: states.get(StateKey(ASKS, "", *session), Looking) for session in clocks}
    for segment in observed.segments:
        step = counters[segment.session].step
        observed.asks += [(seen, readout) for seen in segment.events if (readout := step(seen))]
    return observed
