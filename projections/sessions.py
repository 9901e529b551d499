"""Sessions, their stretches, and each agent's totals, which spare the dashboard a scan."""

from collections import defaultdict
from dataclasses import dataclass

import orjson
from sqlalchemy import (
    Connection,
    Index,
)

from ..models.engine.observer import Observed
from .changes import Changes
from .db import bulk
from .db.columns import blobs, merged, numbers, texts
from .db.views import LIVE, View
from .tables import projection

session_rows = projection(
    "session_rows",
    "agent session",
    *texts("agent session"),
    *merged("replace", numbers("part first_at last_at events depth ended")),
    *merged("joined", texts("ends?")),  # Their offsets, as an end lies outside its stretch.
    *merged("first", blobs("dormant?")),
)
# `postgresql_where` would load that dialect for every command, so the condition is applied on creation.
Index("session_rows_open", session_rows.c.part, session_rows.c.generation, info={"where": "ended = 0"})
# Where a session's events lie in the log: a row for each stretch costs less than an index of every event.
stretch_rows = projection(
    "stretch_rows",
    "agent session stretch",
    *texts("agent session"),
    *numbers("stretch"),
    *merged("first", numbers("part position")),
    *merged("greatest", numbers("last_position")),
    *merged("first", texts("labels?")),
)
agent_totals = projection(
    "agent_totals",
    "agent",
    *texts("agent"),
    *numbers("sessions events asks blind_asks"),
    *merged("greatest", numbers("last_at")),
)

VIEWS = {
    "sessions": View(
        f"""
        SELECT agent, session, TIME(first_at) AS started_at, TIME(last_at) AS last_event_at, events, depth,
            ended
        FROM session_rows WHERE generation = {LIVE}""",
        columns="agent session started_at:time last_event_at:time events:int depth:int ended:int",
        order="started_at agent session",
    ),
    "session_labels": View(
        f"""
        SELECT agent, session, stretch, labels
        FROM stretch_rows WHERE generation = {LIVE} AND labels IS NOT NULL""",
        columns="agent session stretch:int labels:json",
        order="agent session stretch",
    ),
}


@dataclass(slots=True)
class _Stretch:
    position: int
    last_position: int = 0
    last_at: int = 0
    events: int = 0
    opens_session: bool = False
    labels: str | None = None


@dataclass(slots=True)
class _Agent:
    sessions: int = 0
    events: int = 0
    asks: int = 0
    blind_asks: int = 0
    last_at: int = 0


def write(connection: Connection, generation: int, changes: Changes) -> None:
    part, ends = changes.part, dict[tuple[str, str], str]()
    for end in (segment for segment in changes.observed.segments if segment.is_end):
        ends[end.session] = f"{ends.get(end.session, '')} {changes.accepted[end.first].offset}"
    sessions = [
        (generation, *key, part, c.first_at, c.last_at, c.events, c.depth, int(c.ended), ends.get(key), None)
        for key, c in changes.observed.sessions.items()
        if c.events
    ]
    bulk.upsert(connection, session_rows, sessions, "add")
    _write_stretches(connection, generation, changes)


def _write_stretches(connection: Connection, generation: int, changes: Changes) -> None:
    part, fresh, observed = changes.part, changes.accepted, changes.observed
    stretches: dict[tuple[str, str, int], _Stretch] = {}
    for segment in (segment for segment in observed.segments if not segment.is_end):
        key, events = (*segment.session, segment.stretch), segment.events
        if (stretch := stretches.get(key)) is None:
            opens_session = events[0].previous_at is None
            stretch = stretches[key] = _Stretch(fresh[segment.first].offset, opens_session=opens_session)
        stretch.last_position, stretch.last_at = (
            fresh[segment.last].offset,
            max(stretch.last_at, events[-1].at),
        )
        stretch.events += len(events)
        if stretch.labels is None and (call := next((seen.event for seen in events if seen.tool), None)):
            stretch.labels = orjson.dumps(call.labels).decode()
    spans = [(generation, *key, part, s.position, s.last_position, s.labels) for key, s in stretches.items()]
    bulk.upsert(connection, stretch_rows, spans, "add")
    totals = [
        (generation, name, each.sessions, each.events, each.asks, each.blind_asks, each.last_at)
        for name, each in _agents(stretches, observed).items()
    ]
    bulk.upsert(connection, agent_totals, totals, "add")


def _agents(stretches: dict[tuple[str, str, int], _Stretch], observed: Observed) -> dict[str, _Agent]:
    agents: defaultdict[str, _Agent] = defaultdict(_Agent)
    for (name, _, _), stretch in stretches.items():
        agent = agents[name]
        agent.sessions += stretch.opens_session
        agent.events += stretch.events
        agent.last_at = max(agent.last_at, stretch.last_at)
    for seen, readout in observed.asks:
        agents[seen.event.agent].asks += 1
        agents[seen.event.agent].blind_asks += readout.evidence_calls == 0
    return agents
