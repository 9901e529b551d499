"""Keeps the small tables that spare the dashboard a scan. A batch adds a few rows, whatever its size."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import orjson
from sqlalchemy import Connection

from ...models.admission import Logged
from ...models.events import ToolCall
from ...models.observing import Observed, ToolTotal
from ...models.times import DAY
from .. import bulk, tables
from .sessions import OUTSIDE_SESSIONS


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
    days: defaultdict[tuple[int, str, str], ToolTotal] = defaultdict(ToolTotal)
    for (position, _, event), seen in zip(fresh, observed.seen, strict=True):
        if event.type in OUTSIDE_SESSIONS:
            continue
        key = event.agent, event.session, seen.stretch
        if (stretch := stretches.get(key)) is None:
            stretch = stretches[key] = _Stretch(position, opens_session=seen.previous_at is None)
        stretch.last_position, stretch.last_at = position, seen.at
        stretch.events += 1
        if isinstance(event, ToolCall):
            if stretch.labels is None:
                stretch.labels = orjson.dumps(event.labels).decode()
            total = days[seen.at - seen.at % DAY, event.agent, event.tool]
            total.calls += 1
            total.failures += event.ok is False
            total.unknown += event.ok is None
    spans = [(generation, *key, part, s.position, s.last_position, s.labels) for key, s in stretches.items()]
    bulk.upsert(connection, tables.stretches, spans, "add")
    daily = [(generation, *key, each.calls, each.failures, each.unknown) for key, each in days.items()]
    bulk.upsert(connection, tables.tool_days, daily, "add")
    totals = [
        (generation, name, each.sessions, each.events, each.asks, each.blind_asks, each.last_at)
        for name, each in _agents(stretches, observed).items()
    ]
    bulk.upsert(connection, tables.agent_totals, totals, "add")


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
