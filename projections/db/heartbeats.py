"""Which workers are running. Times come from Postgres, so hosts' clocks need not agree."""

from collections.abc import Iterable

import orjson
from sqlalchemy import BigInteger, Connection, cast, delete, extract, func, select

from ...models.text.times import DAY, SECOND
from .. import tables
from . import bulk

_SILENT_AFTER_MS = 6 * SECOND
_NOW = cast(extract("epoch", func.clock_timestamp()) * 1000, BigInteger)
_table = tables.workers


def beat(connection: Connection, worker: str, parts: Iterable[int]) -> None:
    row = worker, orjson.dumps(sorted(parts)).decode(), connection.scalar(select(_NOW))
    bulk.upsert(connection, _table, [row], "replace")


def leave(connection: Connection, worker: str) -> None:
    connection.execute(delete(_table).where((_table.c.id == worker) | (_table.c.seen_at < _NOW - DAY)))


def alive(connection: Connection) -> dict[str, list[int]]:
    """Each running worker's partitions."""
    rows = connection.execute(
        select(_table).where(_table.c.seen_at > _NOW - _SILENT_AFTER_MS).order_by(_table.c.id)
    )
    return {row.id: orjson.loads(row.partitions) for row in rows}
