"""Collisions, one by one and by the thing that was changed."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, text

from ..collisions import collisions_sql
from .pages import AnyRow

_NEWEST_FIRST = "at DESC, agent DESC, event DESC, kind, target"


class Asked(NamedTuple):
    window_ms: int
    since: int = 0
    agent: str | None = None
    only_its_own: bool = False
    """Both sessions have to be the agent's, and not just one."""
    only_concurrent: bool = False


def _source(generation: int, asked: Asked) -> str:
    conditions = ["concurrent = 1" if asked.only_concurrent else "1 = 1"]
    if asked.agent is not None:
        conditions.append(f"(agent = :agent {'AND' if asked.only_its_own else 'OR'} earlier_agent = :agent)")
    return f"({collisions_sql(generation, asked.window_ms, asked.since)}) c WHERE {' AND '.join(conditions)}"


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
