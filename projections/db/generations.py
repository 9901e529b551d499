"""A generation is one build of all projections. Exactly one is live."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy import Connection, Executable, Integer, case, cast, delete, func, select, update

from ...models.roles.classify import Roles, RoleSettings
from .. import tables
from ..registry import GENERATION_TABLES, RULES_VERSION
from . import bulk
from .checkpoints import DECISIONS
from .database import SchemaGone, is_sqlite


@dataclass(frozen=True)
class Generation:
    number: int
    partitions: int
    roles: Roles
    """Fixed for its life, so that every event in it was classified alike."""
    rules: int
    """The version of the rules that it was begun with."""

    @property
    def replay_is_due(self) -> bool:
        return self.rules < RULES_VERSION


@lru_cache(maxsize=8)
def _roles(settings: str) -> Roles:
    return Roles(RoleSettings.model_validate_json(settings))


def find_live(connection: Connection) -> Generation | None:
    return _find(connection, _LIVE)


def being_built(connection: Connection) -> Generation | None:
    """By a replay, which may have been interrupted. One that a replay has replaced has no checkpoints."""
    return _find(connection, _BEING_BUILT)


def _find(connection: Connection, query: Executable) -> Generation | None:
    row = connection.execute(query).first()
    return None if row is None else Generation(row.generation, row.partitions, _roles(row.roles), row.rules)


_LIVE = select(tables.generations).where(tables.generations.c.live == 1)
_BEING_BUILT = select(tables.generations).where(
    tables.generations.c.live == 0,
    tables.generations.c.generation.in_(select(tables.checkpoints.c.generation)),
)


def live(connection: Connection) -> Generation:
    if (generation := find_live(connection)) is None:
        raise SchemaGone("the projections are gone; run `probanda replay`")
    return generation


def create(
    connection: Connection, goals: Mapping[int, int], roles: RoleSettings, *, is_live: bool
) -> Generation:
    """`goals` says how far each partition of the events must be read for the figures to be whole."""
    # Random, so that a table entry from a dropped database never passes for one of this database.
    number = 1 + secrets.randbelow(2**31 - 1)
    partitions, settings = len(goals), roles.model_dump_json()
    bulk.insert(connection, tables.generations, [(number, int(is_live), partitions, settings, RULES_VERSION)])
    points = [(number, part, 0, 0, 0, 0, goal, None, None) for part, goal in {DECISIONS: 0, **goals}.items()]
    bulk.insert(connection, tables.checkpoints, points)
    return Generation(number, partitions, _roles(settings), RULES_VERSION)


def tell_planner(connection: Connection) -> None:
    """Until Postgres has sampled a new generation's rows, it plans each query as if there were none."""
    if not is_sqlite(connection):
        names = ", ".join(table.name for table in GENERATION_TABLES)
        connection.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {names}")


def make_live(connection: Connection, generation: Generation) -> None:
    table = tables.generations
    connection.execute(update(table).values(live=case((table.c.generation == generation.number, 1), else_=0)))


def retired(connection: Connection) -> list[int]:
    table = tables.generations
    return list(connection.scalars(select(table.c.generation).where(table.c.live == 0)))


def pin(connection: Connection, number: int, alone_in: int | None = None) -> bool:
    """Whether it still exists. It then does until this transaction ends, which a stopped process's soon will.

    With `alone_in`, it is also False while another transaction has asked for the same partition.
    """
    table = tables.generations
    query = select(table.c.generation).where(table.c.generation == number)
    if not is_sqlite(connection):
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '30s'")
        query = query.with_for_update(read=True, key_share=True)
        if alone_in is not None:
            query = query.where(
                func.pg_try_advisory_xact_lock(cast(number, Integer), cast(alone_in, Integer))
            )
    return connection.scalar(query) is not None


def drop(connection: Connection, number: int) -> None:
    for table in (tables.generations, *GENERATION_TABLES):  # The first waits for whoever has pinned it.
        connection.execute(delete(table).where(table.c.generation == number))
