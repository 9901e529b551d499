"""Spans that a server has acknowledged, and keeps until those above them have come.

Each row is a piece of one trace and is never changed, so servers need no lock.
"""

from collections.abc import Collection, Iterable
from itertools import islice
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, select

from .. import tables
from . import bulk

_table = tables.waiting_spans
_PAGE = 500


class Piece(NamedTuple):
    trace: str
    id: str
    conversation: str | None
    """A digest of its sender and of the session that its spans name."""
    received_at: int
    waiting_since: int | None
    """None if it holds no event, but only what may place later ones."""
    has_top: int
    """1 if it holds a span with nothing above it. Until one does, nothing in the trace can be placed."""
    size: int
    body: str


class Summary(NamedTuple):
    trace: str
    received_at: int
    """The latest."""
    waiting_since: int | None
    size: int


class Backlog(NamedTuple):
    traces: int
    size: int
    since: int | None


def add(connection: Connection, pieces: Iterable[Piece]) -> None:
    # Sorted, so that two servers lock the rows in one order.
    bulk.upsert(connection, _table, sorted(map(tuple, pieces), key=lambda row: row[:2]), "keep")


def remove(connection: Connection, pieces: Iterable[Piece]) -> None:
    one = delete(_table).where(_table.c.trace == bindparam("of"), _table.c.id == bindparam("piece"))
    if keys := sorted(piece[:2] for piece in pieces):
        connection.execute(one, [{"of": trace, "piece": piece} for trace, piece in keys])


def forget(connection: Connection, traces: Collection[str], until: int) -> None:
    """Leaves the pieces that hold an event, or that came after `until`."""
    idle = _table.c.waiting_since.is_(None), _table.c.received_at <= until
    for page in _pages(traces):
        connection.execute(delete(_table).where(_table.c.trace.in_(page), *idle))


def worth_reading(connection: Connection, traces: Collection[str]) -> set[str]:
    """Those that have an event waiting, and a top."""
    both = func.count(_table.c.waiting_since) > 0, func.max(_table.c.has_top) == 1
    found = select(_table.c.trace).group_by(_table.c.trace).having(*both)
    pages = (connection.scalars(found.where(_table.c.trace.in_(page))) for page in _pages(traces))
    return {trace for rows in pages for trace in rows}


def waiting_in(connection: Connection, conversations: Collection[str]) -> set[str]:
    """Their traces that have an event waiting."""
    waits = select(_table.c.trace).where(_table.c.waiting_since.is_not(None))
    named = (select(_table.c.trace).where(_table.c.conversation.in_(page)) for page in _pages(conversations))
    return {trace for own in named for trace in connection.scalars(waits.where(_table.c.trace.in_(own)))}


def pieces_of(connection: Connection, traces: Collection[str]) -> list[Piece]:
    found = select(_table).order_by(_table.c.received_at, _table.c.id)
    pages = (connection.execute(found.where(_table.c.trace.in_(page))) for page in _pages(traces))
    return [Piece(*row) for rows in pages for row in rows]


def summaries(connection: Connection) -> list[Summary]:
    """The trace that has been quiet for longest comes first."""
    latest = func.max(_table.c.received_at)
    found = select(_table.c.trace, latest, func.min(_table.c.waiting_since), func.sum(_table.c.size))
    rows = connection.execute(found.group_by(_table.c.trace).order_by(latest))
    return [Summary(trace, at, since, int(size)) for trace, at, since, size in rows]


def backlog(connection: Connection) -> Backlog:
    """Of the pieces that hold an event."""
    since = _table.c.waiting_since
    found = select(func.count(_table.c.trace.distinct()), func.sum(_table.c.size), func.min(since))
    traces, size, oldest = connection.execute(found.where(since.is_not(None))).one()
    return Backlog(traces, int(size or 0), oldest)


def _pages(keys: Collection[str]) -> Iterable[list[str]]:
    remaining = iter(sorted(keys))
    while page := list(islice(remaining, _PAGE)):
        yield page
