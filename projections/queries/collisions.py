"""Collisions, one by one and by the thing that was changed."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select, text

from ..collisions import collisions_sql, edit_rows
from .pages import AnyRow, in_index_order, off_the_key

_NEWEST_FIRST = "at DESC, agent DESC, event DESC, kind, target"


class Asked(NamedTuple):
    window_ms: int
    since: int = 0
    agent: str | None = None
    only_its_own: bool = False
    """Both sessions have to be the agent's, and not just one."""
    only_concurrent: bool = False
    until: int = 2**62


def _source(generation: int, asked: Asked) -> str:
    conditions = ["concurrent = 1" if asked.only_concurrent else "1 = 1"]
    if asked.agent is not None:
        conditions.append(f"(agent = :agent {'AND' if asked.only_its_own else 'OR'} earlier_agent = :agent)")
    source = collisions_sql(generation, asked.window_ms, asked.since, asked.until)
    return f"({source}) c WHERE {' AND '.join(conditions)}"


def time_of_edit(connection: Connection, generation: int, until: int, newer: int) -> int | None:
    """Of the change that has so many between it and `until`, if there is one."""
    query = select(edit_rows.c.at).where(
        *off_the_key(connection, edit_rows, generation, None), edit_rows.c.at < until
    )
    rows = in_index_order(connection, query.order_by(edit_rows.c.at.desc()).offset(newer).limit(1))
    return rows[0].at if rows else None


def newest(connection: Connection, generation: int, asked: Asked, most: int) -> Sequence[AnyRow]:
    query = f"SELECT * FROM {_source(generation, asked)} ORDER BY {_NEWEST_FIRST} LIMIT :most"
    return connection.execute(text(query), {"agent": asked.agent, "most": most}).all()


def by_target(
    connection: Connection, generation: int, asked: Asked, skip: int, most: int
) -> Sequence[AnyRow]:
    """Each file's or key's latest, with its count of `collisions`, and the `total` and `targets` of all."""
    query = f"""
        SELECT t.*, count(*) OVER () AS targets FROM (
            SELECT c.*, count(*) OVER (PARTITION BY identity) AS collisions, count(*) OVER () AS total,
                row_number() OVER (PARTITION BY identity ORDER BY {_NEWEST_FIRST}) AS place
            FROM {_source(generation, asked)}
        ) t WHERE place = 1 ORDER BY {_NEWEST_FIRST} LIMIT :most OFFSET :skip"""
    return connection.execute(text(query), {"agent": asked.agent, "most": most, "skip": skip}).all()
