"""Reads a view's rows, in the order of an export."""

from collections.abc import Generator, Sequence
from typing import Any

from sqlalchemy import Connection, Row, Select, column, func, select, table

from ..registry import VIEWS

_BATCH_ROWS = 10_000


def _rows(view: str, agent: str | None) -> Select[*tuple[Any, ...]]:
    """An agent's rows include those about the whole fleet."""
    source = table(view, *map(column, VIEWS[view].kinds))
    if agent is None or "agent" not in source.c:
        return select(source)
    return select(source).where((source.c.agent == agent) | source.c.agent.is_(None))


def count(connection: Connection, view: str, agent: str | None = None) -> int:
    return connection.execute(select(func.count()).select_from(_rows(view, agent).subquery())).scalar_one()


def batches(
    connection: Connection, view: str, agent: str | None = None
) -> Generator[Sequence[Row[*tuple[Any, ...]]]]:
    """Through a cursor, so memory holds one batch."""
    query = _rows(view, agent).order_by(*map(column, VIEWS[view].order.split()))
    with connection.execute(query.execution_options(yield_per=_BATCH_ROWS)) as result:
        yield from result.partitions()
