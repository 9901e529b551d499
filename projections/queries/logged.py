"""The log's records as the database remembers them."""

from collections.abc import Generator
from typing import Literal

from sqlalchemy import Connection, func, select

from ...models.engine.admission import Record
from ..decisions import decision_rows
from ..events import event_rows
from .history import in_partition

LogName = Literal["events", "decisions"]

_BATCH_ROWS = 5000


def first_id(connection: Connection, generation: int, log: LogName, part: int) -> tuple[int, str] | None:
    """The offset and id of the first record that counted in a partition."""
    table = event_rows if log == "events" else decision_rows
    own = in_partition(generation, part) if log == "events" else [table.c.generation == generation]
    query = select(table.c.position, table.c.id).where(*own).order_by(table.c.position).limit(1)
    row = connection.execute(query).first()
    return None if row is None else (row.position, row.id)


def events(connection: Connection, generation: int, part: int) -> Generator[list[tuple[str, str, Record]]]:
    """Each with its agent and id, in batches. Rows from the first release lack the time of appending."""
    table, start = event_rows, 0
    appended_at = func.coalesce(table.c.appended_at, table.c.at)
    query = select(table.c.agent, table.c.id, table.c.position, appended_at, table.c.body)
    query = query.where(*in_partition(generation, part)).order_by(table.c.position).limit(_BATCH_ROWS)
    while rows := connection.execute(query.where(table.c.position >= start)).all():
        yield [(agent, name, Record(offset, at, body.encode())) for agent, name, offset, at, body in rows]
        start = rows[-1].position + 1


def decisions(connection: Connection, generation: int) -> list[tuple[str, Record]] | None:
    """Each with its id. None if the first release folded some, as it kept only their effect."""
    table = decision_rows
    query = select(*table.c["id", "position", "appended_at", "record"]).where(
        table.c.generation == generation
    )
    rows = connection.execute(query.order_by(table.c.position)).all()
    if any(row.record is None for row in rows):
        return None
    return [(row.id, Record(row.position, row.appended_at, row.record.encode())) for row in rows]


def has_imports(connection: Connection, generation: int) -> bool:
    table = decision_rows
    imported = table.c.generation == generation, table.c.type.in_(["evidence_imported", "readout_imported"])
    return connection.scalar(select(table.c.id).where(*imported).limit(1)) is not None
