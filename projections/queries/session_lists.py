"""Sessions, filtered and sorted by their totals or by their share in a rate."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import orjson
from sqlalchemy import ColumnElement, Connection, case, func, or_, select

from ..collisions import parent_rows
from ..db.database import is_sqlite
from ..rates import sample_rows
from ..session_totals import session_totals
from .browsing import PAGE_ROWS
from .facts import scope
from .pages import AnyRow, Page, Query, in_index_order, off_the_key, page

_own = session_totals.c
_NEWEST = _own.first_at.desc(), _own.agent.desc(), _own.session.desc()


class Asked(NamedTuple):
    agent: str | None
    period: tuple[int, int]
    """A session is in it if any part of it is."""
    id_start: str
    labels: Sequence[tuple[str, str | None]]
    """With None, any value."""
    at_least: Mapping[str, int]
    """By column."""


def _find(connection: Connection, text: ColumnElement[Any], part: str) -> ColumnElement[int]:
    """From 1, or 0 for nowhere. LIKE would ignore case in SQLite."""
    return (func.instr if is_sqlite(connection) else func.strpos)(text, part)


def _spelled(name: str, value: str | None) -> str:
    """As the label stands in the stored JSON, which is several times quicker to search than to parse."""
    pair = orjson.dumps({name: value or ""}).decode()[1:-1]
    return pair[:-1] if value is None else pair


def _matching(connection: Connection, generation: int, asked: Asked) -> Query:
    since, until = asked.period
    # One agent's rows lie together under the primary key.
    own = off_the_key(connection, session_totals, generation, None)
    query = select(session_totals).where(
        *(scope(session_totals, generation, asked.agent) if asked.agent else own),
        _own.first_at < until,
        _own.last_at >= since,
        *(_own[name] >= least for name, least in asked.at_least.items()),
    )
    if asked.id_start:
        query = query.where(_own.session >= asked.id_start, _own.session <= asked.id_start + chr(0x10FFFF))
    for name, value in asked.labels:
        found = (_find(connection, _own.labels, start + _spelled(name, value)) > 0 for start in "{,")
        query = query.where(or_(*found))
    return query


def newest(connection: Connection, generation: int, asked: Asked, before: str | None) -> Page:
    key = _own.first_at, _own.agent, _own.session
    is_broad = not (asked.agent or asked.id_start)  # A few rows are quicker found and sorted.
    return page(
        connection, _matching(connection, generation, asked), key, before, PAGE_ROWS, by_index=is_broad
    )


def in_order(connection: Connection, generation: int, asked: Asked, by: str, skip: int) -> Sequence[AnyRow]:
    """`by` is `oldest`, a column, or `label:NAME`. One more than a page."""
    if by == "oldest":
        order = _own.first_at, _own.agent, _own.session
    elif by.startswith("label:"):
        order = _label(connection, by.removeprefix("label:")).nulls_last(), *_NEWEST
    else:
        order = _own[by].desc(), *_NEWEST
    query = _matching(connection, generation, asked).order_by(*order)
    return connection.execute(query.offset(skip).limit(PAGE_ROWS + 1)).all()


def _label(connection: Connection, name: str) -> ColumnElement[Any]:
    """Its value, or null if it has none."""
    start = _spelled(name, None)
    if not is_sqlite(connection):
        return func.nullif(func.split_part(func.split_part(_own.labels, start, 2), '"', 1), "")
    place = func.instr(_own.labels, start)
    rest = func.substr(_own.labels, place + len(start))
    return case((place > 0, func.nullif(func.substr(rest, 1, func.instr(rest, '"') - 1), "")))


def recent_labels(connection: Connection, generation: int, agent: str | None, most: int) -> set[str]:
    """Those of the newest sessions, each session's as JSON."""
    query = select(_own.labels).where(
        *off_the_key(connection, session_totals, generation, agent), _own.first_at >= 0
    )
    rows = in_index_order(connection, query.order_by(_own.first_at.desc()).limit(most))
    return {labels for (labels,) in rows if labels}


def count_untimed(connection: Connection, generation: int, agent: str | None, period: tuple[int, int]) -> int:
    query = _matching(connection, generation, Asked(agent, period, "", (), {"untimed": 1}))
    return connection.scalar(query.with_only_columns(func.count())) or 0


def subagents(connection: Connection, generation: int, agent: str, session: str, most: int) -> list[str]:
    own = parent_rows.c
    query = select(own.session).where(
        *off_the_key(connection, parent_rows, generation, agent), own.parent == session
    )
    return sorted(connection.scalars(query.limit(most)))


def parent(connection: Connection, generation: int, agent: str, session: str) -> str | None:
    own = parent_rows.c
    return connection.scalar(
        select(own.parent).where(*scope(parent_rows, generation, agent), own.session == session)
    )


def measured(
    connection: Connection,
    generation: int,
    revision: str,
    agent: str | None,
    period: tuple[int, int],
    skip: int,
) -> Sequence[AnyRow]:
    """The stretches that began in the period and count in a rate, most hits first. One more than a page."""
    own, (since, until) = sample_rows.c, period
    query = select(*own["agent", "session", "started_at", "trials", "hits"]).where(
        *scope(sample_rows, generation, agent),
        own.revision == revision,
        own.ended_at >= since,
        own.started_at >= since,
        own.started_at < until,
    )
    order = own.hits.desc(), own.share.desc(), own.started_at.desc(), own.agent, own.session
    return connection.execute(query.order_by(*order).offset(skip).limit(PAGE_ROWS + 1)).all()
