"""The accepted events in log order, for deduplication, catch-up and backtests."""

from bisect import bisect_left
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, literal, select

from ...models.engine.admission import EventKey, Signature
from ...models.engine.observer import act_of
from ...models.engine.packed import Packed
from ...models.events import Event, stored_event
from ...models.roles.classify import Roles
from ...models.sessions import OUTSIDE_SESSIONS, Seen
from ..db import bulk
from ..db.checkpoints import Checkpoint
from ..db.generations import Generation
from ..events import event_rows
from ..expiry import ids
from ..sessions import session_rows, stretch_rows


class StoredEvent(NamedTuple):
    at: int
    previous_at: int | None
    stretch: int
    body: str
    position: int
    appended_at: int


_table = event_rows
_NEWEST = 2000


def signatures(
    connection: Connection, generation: int, keys: Iterable[EventKey]
) -> dict[EventKey, Signature]:
    rows = bulk.lookup(connection, _table, generation, list(keys), "t.agent, t.id, t.type, t.tool")
    return {(agent, event_id): (kind, tool) for agent, event_id, kind, tool in rows}


def firsts(
    connection: Connection, generation: int, events: Sequence[Event | Packed]
) -> dict[EventKey, Signature]:
    """What was accepted earlier under the ids of these events, whether it is still stored or has expired."""
    stored = signatures(connection, generation, [(event.agent, event.id) for event in events])
    return ids.repeats(connection, generation, events) | stored


def in_partition(generation: int, part: int) -> tuple[ColumnElement[bool], ...]:
    """The subquery hides the number. A planner that takes it for rare would sort the whole of it."""
    return _table.c.part == part, _table.c.generation == select(literal(generation)).scalar_subquery()


def first_position_since(connection: Connection, generation: int, part: int, since: int, stop: int) -> int:
    """No event before it is as late as `since`. A search over the running maximum needs no index of times."""
    in_order = (
        select(_table.c.high_at).where(*in_partition(generation, part)).order_by(_table.c.position).limit(1)
    )

    def reached(position: int) -> bool:
        high_at = connection.scalar(in_order.where(_table.c.position >= position))
        return high_at is None or high_at >= since

    if reached(0):
        return 0
    # A recent time is usual, and one look at the newest events spares the search its twenty queries.
    newest = select(_table.c.position).where(
        *in_partition(generation, part), _table.c.position.between(stop - _NEWEST, stop - 1)
    )
    before = connection.scalar(
        newest.where(_table.c.high_at < since).order_by(_table.c.position.desc()).limit(1)
    )
    return bisect_left(range(stop), True, key=reached) if before is None else before + 1


def page(
    connection: Connection,
    generation: int,
    part: int,
    start: int,
    stop: int,
    agents: set[str] | None,
    sessions: Container[tuple[str, str]] | None = None,
) -> Sequence[StoredEvent]:
    """What probes see from offset `start` up to `stop`, of these agents and sessions or of all."""
    query = select(
        _table.c.at,
        _table.c.previous_at,
        _table.c.stretch,
        _table.c.body,
        _table.c.position,
        _table.c.appended_at,
    ).where(*in_partition(generation, part), _table.c.position >= start, _table.c.position < stop)
    query = query.where(_table.c.type.not_in(OUTSIDE_SESSIONS))
    if agents is not None:
        query = query.where(_table.c.agent.in_(sorted(agents)))
    query = query.order_by(_table.c.position)
    if sessions is None:
        return list(map(StoredEvent._make, connection.execute(query)))
    rows = connection.execute(query.add_columns(_table.c.agent, _table.c.session))
    return [StoredEvent._make(row[:6]) for row in rows if row[6:] in sessions]


def unsaved(
    connection: Connection, generation: int, checkpoint: Checkpoint, session: tuple[str, str] | None = None
) -> list[tuple[Event, int]]:
    """The events that the stored states have not been stepped with, each with its time of appending."""
    if checkpoint.unsaved_from is None:
        return []
    query = select(_table.c.body, _table.c.appended_at).where(
        *in_partition(generation, checkpoint.part),
        _table.c.position >= checkpoint.unsaved_from,
        _table.c.position < checkpoint.position,
    )
    if session is not None:
        query = query.where(_table.c.agent == session[0], _table.c.session == session[1])
    return [(stored_event(body), at) for body, at in connection.execute(query.order_by(_table.c.position))]


def as_seen(stored: Iterable[StoredEvent], roles: Roles) -> list[Seen]:
    return [
        Seen(event, at, act_of(event, roles), previous_at, stretch)
        for at, previous_at, stretch, body, _, _ in stored
        for event in [stored_event(body)]
    ]


def partitions_of(connection: Connection, generation: Generation, agents: set[str] | None) -> set[int]:
    if agents is None:
        return set(range(generation.partitions))
    table = session_rows
    query = select(table.c.part).where(table.c.generation == generation.number, table.c.agent.in_(agents))
    return set(connection.scalars(query.distinct()))


def starts_of(connection: Connection, generation: int, sessions: Iterable[tuple[str, str]]) -> dict[int, int]:
    """In each partition that has any of these sessions, the offset at which the first of them began."""
    keys = [(*session, 0) for session in sessions]
    rows = bulk.lookup(connection, stretch_rows, generation, keys, "t.part, t.position")
    return dict(sorted(rows, reverse=True))
