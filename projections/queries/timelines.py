"""Sessions and their events, found through each stretch's place in the log."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, select

from ...models import sessions
from ..db import bulk
from ..events import event_rows
from ..evidence import evidence_rows
from ..sessions import session_rows, stretch_rows
from .browsing import PAGE_ROWS
from .facts import scope
from .history import in_partition
from .pages import AnyRow, Page, in_index_order, off_the_key, page

OUTSIDE_SESSIONS = ("session_end", *sessions.OUTSIDE_SESSIONS)
"""An end closes a session, and is no step on its timeline."""


def newest(connection: Connection, generation: int, agent: str | None, before: str | None) -> Page:
    table = session_rows
    query = select(table).where(*off_the_key(connection, table, generation, agent))
    return page(connection, query, (table.c.first_at, table.c.agent, table.c.session), before, PAGE_ROWS)


def named(
    connection: Connection, generation: int, agents: Sequence[str], session: str
) -> list[dict[str, Any]]:
    """The session of this id, under each of these agents that has one."""
    names = [column.name for column in session_rows.c]
    keys = [(agent, session) for agent in agents]
    rows = bulk.lookup(connection, session_rows, generation, keys, ", ".join(f"t.{n}" for n in names))
    return [dict(zip(names, row, strict=True)) for row in rows]


def stretches(connection: Connection, generation: int, agent: str, session: str) -> Sequence[AnyRow]:
    table = stretch_rows
    query = select(table).where(*scope(table, generation, agent), table.c.session == session)
    return connection.execute(query.order_by(table.c.stretch)).all()


def position_of(connection: Connection, generation: int, agent: str, event: str) -> int | None:
    found = bulk.lookup(connection, event_rows, generation, [(agent, event)], "t.position")
    return found[0][0] if found else None


def events_from(
    connection: Connection, spans: Sequence[AnyRow], position: int, most: int, *, backwards: bool = False
) -> list[AnyRow]:
    """The events from an offset on or, nearest first, those before it. `spans` are a session's stretches."""
    table, rows = event_rows, list[AnyRow]()
    for span in reversed(spans) if backwards else spans:
        first, last = span.position, span.last_position
        first, last = (first, min(last, position - 1)) if backwards else (max(first, position), last)
        if first <= last and len(rows) < most:
            query = select(*table.c["id", "position", "at", "role", "body"]).where(
                *in_partition(span.generation, span.part),
                table.c.position.between(first, last),
                table.c.agent + "" == span.agent,  # Keeps the planner off the index of ids.
                table.c.session == span.session,
                table.c.type.not_in(OUTSIDE_SESSIONS),
            )
            order = table.c.position.desc() if backwards else table.c.position
            rows += in_index_order(connection, query.order_by(order).limit(most - len(rows)))
    return rows


def evidence_at(
    connection: Connection, generation: int, agent: str, revisions: Sequence[str], events: Sequence[AnyRow]
) -> Sequence[AnyRow]:
    """The evidence that these revisions took from these events."""
    table, ids = evidence_rows, {event.id for event in events}
    query = select(table).where(
        *scope(table, generation, agent),
        table.c.revision.in_(revisions),
        table.c.at.in_(sorted({event.at for event in events})),
    )
    return [row for row in connection.execute(query) if row.event in ids and row.verdict != "skipped"]
