"""What is recorded of every event, whatever the hypotheses: its session, its role and its ask readout."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from .acts import NO_ACT, Act
from .asks import Looking, Readout
from .events import Event
from .roles import Roles
from .sessions import OUTSIDE_SESSIONS, Seen, SessionClock
from .states import StateKey, States

SESSIONS = "sessions"
ASKS = "asks"


@dataclass(slots=True)
class ToolTotal:
    calls: int = 0
    failures: int = 0
    unknown: int = 0


@dataclass
class Observed:
    seen: list[Seen] = field(default_factory=list[Seen])
    """One for each event, in order."""
    sessions: dict[tuple[str, str], SessionClock] = field(default_factory=dict[tuple[str, str], SessionClock])
    asks: list[tuple[Seen, Readout]] = field(default_factory=list[tuple[Seen, Readout]])
    tools: defaultdict[tuple[str, str, str], ToolTotal] = field(
        default_factory=lambda: defaultdict(ToolTotal)
    )
    """By agent, tool and role."""


def act_of(event: Event, roles: Roles) -> Act:
    return roles.classify(event) if event.type == "tool_call" else NO_ACT


def observer_keys(events: Iterable[Event]) -> set[StateKey]:
    sessions = {(event.agent, event.session) for event in events}
    return {StateKey(machine, "", *session) for session in sessions for machine in (SESSIONS, ASKS)}


def observe(events: Sequence[Event], roles: Roles, states: States) -> Observed:
    observed = Observed()
    counters: dict[tuple[str, str], Looking] = {}
    for event in events:
        if event.type in OUTSIDE_SESSIONS:
            observed.seen.append(Seen(event, event.at))
            continue
        session = event.agent, event.session
        if session not in counters:
            observed.sessions[session] = states.get(StateKey(SESSIONS, "", *session), SessionClock)
            counters[session] = states.get(StateKey(ASKS, "", *session), Looking)
        seen = observed.sessions[session].place(event, act_of(event, roles))
        observed.seen.append(seen)
        if readout := counters[session].step(seen):
            observed.asks.append((seen, readout))
        if event.type == "tool_call":
            total = observed.tools[event.agent, event.tool, seen.act.role]
            total.calls += 1
            total.failures += event.ok is False
            total.unknown += event.ok is None
    return observed
