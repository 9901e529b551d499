"""Keeps the small tables that spare the dashboard a scan. A batch adds a few rows, whatever its size."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import orjson
from sqlalchemy import Connection

from ..models.engine.admission import Logged
from ..models.engine.observer import Observed
from ..models.sessions import Seen
from ..models.text.times import DAY
from . import tables
from .db import bulk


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


def lot_of(agent: str, session: str, stretch: int) -> int:
    """As good as random, and the same in every build: the lowest lots are a fair sample of sessions."""
    return int.from_bytes(hashlib.blake2b(orjson.dumps((agent, session, stretch)), digest_size=6).digest())


def record(
    connection: Connection, generation: int, part: int, fresh: Sequence[Logged], observed: Observed
) -> None:
    stretches: dict[tuple[str, str, int], _Stretch] = {}
    for segment in (segment for segment in observed.segments if not segment.is_end):
        key, events = (*segment.session, segment.stretch), segment.events
        if (stretch := stretches.get(key)) is None:
            opens_session = events[0].previous_at is None
            stretch = stretches[key] = _Stretch(fresh[segment.first].offset, opens_session=opens_session)
        stretch.last_position, stretch.last_at = fresh[segment.last].offset, events[-1].at
        stretch.events += len(events)
        if stretch.labels is None and (call := next((seen.event for seen in events if seen.tool), None)):
            stretch.labels = orjson.dumps(call.labels).decode()
    spans = [(generation, *key, part, s.position, s.last_position, s.labels) for key, s in stretches.items()]
    bulk.upsert(connection, tables.stretches, spans, "add")
    totals = [
        (generation, name, each.sessions, each.events, each.asks, each.blind_asks, each.last_at)
        for name, each in _agents(stretches, observed).items()
    ]
    bulk.upsert(connection, tables.agent_totals, totals, "add")
    _record_tools(connection, generation, observed.seen)


def _record_tools(connection: Connection, generation: int, placed: Sequence[Seen]) -> None:
    calls = Counter([(s.session[0], s.tool, s.act.role, s.at // DAY, s.ok) for s in placed if s.tool])
    by_role: defaultdict[bulk.Row, list[int]] = defaultdict(lambda: [0, 0, 0])
    by_day: defaultdict[bulk.Row, list[int]] = defaultdict(lambda: [0, 0, 0])
    for (agent, tool, role, day, ok), count in calls.items():
        for total in (by_role[agent, tool, role], by_day[day * DAY, agent, tool]):
            total[0] += count  # Calls, failures and unknown outcomes, as in both tables.
            if not ok:
                total[2 if ok is None else 1] += count
    for table, totals in ((tables.tool_totals, by_role), (tables.tool_days, by_day)):
        bulk.upsert(connection, table, [(generation, *key, *total) for key, total in totals.items()], "add")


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
