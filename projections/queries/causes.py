"""Causes of failure from their daily totals, and the calls that had one."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import BigInteger, ColumnElement, Connection, func, select

from ..failures import cause_days, failure_rows
from .facts import scope
from .pages import AnyRow, off_the_key

_FAILURES = func.sum(cause_days.c.failures).cast(BigInteger).label("failures")


class Asked(NamedTuple):
    agent: str | None
    tool: str | None
    since: int
    until: int


def _days(generation: int, asked: Asked) -> list[ColumnElement[bool]]:
    own = cause_days.c
    of_tool = [] if asked.tool is None else [own.tool == asked.tool]
    return [
        *scope(cause_days, generation, asked.agent),
        own.day >= asked.since,
        own.day < asked.until,
        *of_tool,
    ]


def commonest(connection: Connection, generation: int, asked: Asked, most: int) -> Sequence[AnyRow]:
    own = cause_days.c
    query = select(own.tool, own.cause, _FAILURES, func.max(own.day).label("last_day"))
    query = query.where(*_days(generation, asked)).group_by(own.tool, own.cause)
    return connection.execute(query.order_by(_FAILURES.desc(), own.tool, own.cause).limit(most)).all()


def daily(
    connection: Connection, generation: int, asked: Asked, causes: Sequence[str]
) -> list[tuple[int, int]]:
    """Each day with its failures, the oldest first."""
    own = cause_days.c
    query = select(own.day, _FAILURES).where(*_days(generation, asked), own.cause.in_(causes))
    return [(day, count) for day, count in connection.execute(query.group_by(own.day).order_by(own.day))]


def calls(
    connection: Connection, generation: int, asked: Asked, causes: Sequence[str], skip: int, most: int
) -> Sequence[AnyRow]:
    """The newest first."""
    own = failure_rows.c
    query = select(own.agent, own.event, own.at).where(
        *off_the_key(connection, failure_rows, generation, None),
        own.cause.in_(causes),
        own.at >= asked.since,
        own.at < asked.until,
    )
    if asked.agent is not None:
        query = query.where(own.agent + "" == asked.agent)  # Keeps the planner off the index of ids.
    if asked.tool is not None:
        query = query.where(own.tool == asked.tool)
    order = own.at.desc(), own.agent.desc(), own.event.desc()
    return connection.execute(query.order_by(*order).offset(skip).limit(most)).all()
