"""Sessions and their events, found through each stretch's place in the log."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, or_, select

from ...models import sessions
from ...models.events import ToolCall
from ..db import bulk
from ..events import event_rows
from ..evidence import evidence_rows
from ..session_totals import session_totals
from ..sessions import session_rows, stretch_rows
from . import facts
from .facts import scope
from .history import in_partition
from .pages import AnyRow, Query, in_index_order

OUTSIDE_SESSIONS = ("session_end", *sessions.OUTSIDE_SESSIONS)
"""An end closes a session, and is no step on its timeline."""
_MOST_COUNTED_STRETCHES, _MOST_COUNTED_OFFSETS = 50, 200_000
_MOST_VIOLATIONS = 500


class Place(NamedTuple):
    session: str
    position: int
    at: int
    is_end: bool


def described(
    connection: Connection, generation: int, keys: Sequence[tuple[str, str]]
) -> dict[tuple[str, str], dict[str, Any]]:
    """The row and the totals of each of these sessions that has begun, by agent and id."""
    found: dict[tuple[str, str], dict[str, Any]] = {}
    own_names = ["agent", "session", "events", "depth", "ended"]
    for table, names in ((session_rows, own_names), (session_totals, session_totals.c.keys())):
        for row in bulk.lookup(connection, table, generation, keys, ", ".join(f"t.{name}" for name in names)):
            own = dict(zip(names, row, strict=True))
            found.setdefault((own["agent"], own["session"]), {}).update(own)
    return {key: own for key, own in found.items() if "events" in own}


def stretches(connection: Connection, generation: int, agent: str, session: str) -> Sequence[AnyRow]:
    table = stretch_rows
    query = select(table).where(*scope(table, generation, agent), table.c.session == session)
    return connection.execute(query.order_by(table.c.stretch)).all()


def places_of(
    connection: Connection, generation: int, agent: str, events: Collection[str]
) -> dict[str, Place]:
    keys = [(agent, event) for event in events]
    rows = bulk.lookup(connection, event_rows, generation, keys, "t.id, t.session, t.position, t.at, t.type")
    return {row[0]: Place(row[1], row[2], row[3], is_end=row[4] == "session_end") for row in rows}


def _steps(span: AnyRow, first: int, last: int) -> Query:
    table = event_rows
    return select(*table.c["id", "position", "at", "role"]).where(
        *in_partition(span.generation, span.part),
        table.c.position.between(first, last),
        table.c.agent + "" == span.agent,  # Keeps the planner off the index of ids.
        table.c.session == span.session,
        table.c.type.not_in(OUTSIDE_SESSIONS),
    )


def _read(
    connection: Connection,
    spans: Sequence[AnyRow],
    position: int,
    most: int,
    backwards: bool,
    *only: ColumnElement[bool],
) -> list[AnyRow]:
    order, rows = event_rows.c.position.desc() if backwards else event_rows.c.position, list[AnyRow]()
    for span in reversed(spans) if backwards else spans:
        first, last = span.position, span.last_position
        first, last = (first, min(last, position - 1)) if backwards else (max(first, position), last)
        if first <= last and len(rows) < most:
            query = _steps(span, first, last).where(*only).order_by(order)
            rows += in_index_order(connection, query.limit(most - len(rows)))
    return rows


def events_from(
    connection: Connection,
    spans: Sequence[AnyRow],
    position: int,
    most: int,
    *,
    backwards: bool = False,
    failed: bool = False,
) -> list[AnyRow]:
    """The events from an offset on or, nearest first, those before it. `spans` are a session's stretches."""
    return _read(connection, spans, position, most, backwards, *([event_rows.c.ok == 0] if failed else []))


def count_from(
    connection: Connection, spans: Sequence[AnyRow], position: int, total: int
) -> tuple[int, bool]:
    """The events from an offset on, and whether that is exact. Of a very long session it is an estimate."""
    ahead = [(span, max(span.position, position)) for span in spans if span.last_position >= position]
    offsets = sum(span.last_position + 1 - first for span, first in ahead)
    if len(ahead) > _MOST_COUNTED_STRETCHES or offsets > _MOST_COUNTED_OFFSETS:
        return total * offsets // sum(span.last_position + 1 - span.position for span in spans), False
    counts = (
        _steps(span, first, span.last_position).with_only_columns(func.count()) for span, first in ahead
    )
    return sum(connection.scalar(query) or 0 for query in counts), True


def delegating_calls(connection: Connection, spans: Sequence[AnyRow], most: int) -> list[ToolCall]:
    """In order. A framework's subagent can be a tool of any name, and then only its `task` tells."""
    delegates = or_(event_rows.c.role == "delegate", event_rows.c.rest.contains('"task":'))
    if not (
        keys := [(spans[0].agent, row.id) for row in _read(connection, spans, 0, most, False, delegates)]
    ):
        return []
    events = facts.events(connection, spans[0].generation, keys)
    return [event for key in keys if isinstance(event := events[key], ToolCall)]


def _evidence(generation: int, agent: str, session: str, revisions: Sequence[str]) -> Query:
    table = evidence_rows
    return select(table).where(
        *scope(table, generation, agent), table.c.revision.in_(revisions), table.c.session == session
    )


def evidence_at(
    connection: Connection,
    generation: int,
    agent: str,
    session: str,
    revisions: Sequence[str],
    events: Sequence[AnyRow],
) -> Sequence[AnyRow]:
    """The evidence that these revisions took from the session at the times of these events."""
    own, times = evidence_rows.c, sorted({event.at for event in events})
    query = _evidence(generation, agent, session, revisions)
    return connection.execute(query.where(own.at.in_(times), own.verdict != "skipped")).all()


def violating_events(
    connection: Connection,
    generation: int,
    agent: str,
    session: str,
    revisions: Sequence[str],
    between: tuple[int, int],
) -> set[str]:
    """The first of those at which the session violated one of these revisions, between two times."""
    own = evidence_rows.c
    query = _evidence(generation, agent, session, revisions).with_only_columns(own.event)
    query = query.where(own.at.between(*between), own.verdict == "violated")
    return set(connection.scalars(query.order_by(own.at).limit(_MOST_VIOLATIONS)))
