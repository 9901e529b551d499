"""Sessions whose states have expired. `dormant` marks them, and holds the states that the log cannot give."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select, tuple_

from ...models.engine.states import StateKey
from .. import states
from ..collisions import parent_rows
from ..db import bulk
from ..sessions import session_rows, stretch_rows
from ..states import Owner, state_rows

_NEAR = 2000  # The log is read from the start of a page, so a shorter gap saves nothing.


class Span(NamedTuple):
    start: int
    stop: int


def with_states(connection: Connection, generation: int, after: Owner, most: int) -> list[Owner]:
    own = state_rows.c
    key = own.generation, own.agent, own.session
    query = select(*key).where(tuple_(*key) > (generation, *after)).order_by(*key).limit(most)
    return [(agent, session) for number, agent, session in connection.execute(query) if number == generation]


def drop_states(
    connection: Connection,
    generation: int,
    sessions: Collection[Owner],
    before: int,
    stays: Callable[[StateKey, bytes], bool],
) -> int:
    """Of those among these that ended before then. One that a worker is writing just now is passed over."""
    idle = "t.agent, t.session, t.ended = 1 AND t.ends IS NOT NULL, t.last_at, t.dormant"

    def those_idle(owners: Iterable[Owner], *, locking: bool) -> dict[Owner, bytes | None]:
        rows = bulk.lookup(connection, session_rows, generation, list(owners), idle, locking=locking)
        return {(agent, name): kept for agent, name, ended, at, kept in rows if ended and at < before}

    earlier = those_idle(those_idle(sessions, locking=False), locking=True)
    columns = "t.agent, t.session, t.packed"
    rows = bulk.lookup(connection, state_rows, generation, list(earlier), columns, locking=True)
    marks: list[bulk.Row] = []
    for agent, session, packed in rows:
        owner = agent, session
        latest = states.unpack(owner, earlier[owner] or b"") | states.unpack(owner, packed)
        kept = {key: state for key, state in latest.items() if stays(key, state)}
        marks.append((agent, session, states.pack(kept) if kept else b""))
    bulk.update(connection, session_rows, generation, marks, "dormant")
    bulk.delete(connection, state_rows, generation, [mark[:2] for mark in marks])
    return len(marks)


def among(
    connection: Connection, generation: int, sessions: Iterable[Owner]
) -> dict[Owner, Mapping[StateKey, bytes]]:
    """Those whose states have ever expired. Call it after reading the states, which may expire meanwhile."""
    rows = bulk.lookup(connection, session_rows, generation, list(sessions), "t.agent, t.session, t.dormant")
    return {
        (agent, session): states.unpack((agent, session), kept)
        for agent, session, kept in rows
        if kept is not None
    }


def family(connection: Connection, generation: int, sessions: Collection[Owner]) -> set[Owner]:
    """With their parents, and the subagents of both: all whose events can change their states."""
    rows = bulk.lookup(connection, parent_rows, generation, list(sessions), "t.agent, t.parent")
    heads, own = {*sessions, *((agent, parent) for agent, parent in rows)}, parent_rows.c
    return heads | {
        (agent, child)
        for agent, parent in heads
        for child in connection.scalars(
            select(own.session).where(own.parent == parent, own.agent == agent, own.generation == generation)
        )
    }


def spans(connection: Connection, generation: int, sessions: Collection[Owner]) -> Sequence[Span]:
    """Where in their partition the sessions' events lie, in order and with no overlap."""
    found = [
        Span(int(offset), int(offset) + 1)
        for (ends,) in bulk.lookup(connection, session_rows, generation, list(sessions), "t.ends")
        for offset in (ends or "").split()
    ]
    own = stretch_rows.c
    for agent, session in sessions:
        query = select(own.position, own.last_position + 1).where(
            own.generation == generation, own.agent == agent, own.session == session
        )
        found += map(Span._make, connection.execute(query))
    joined: list[Span] = []
    for span in sorted(found):
        if joined and span.start <= joined[-1].stop + _NEAR:
            joined[-1] = Span(joined[-1].start, max(span.stop, joined[-1].stop))
        else:
            joined.append(span)
    return joined
