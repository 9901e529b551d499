"""Deletes detail a little at a time. No worker changes these rows, so none waits for their locks."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import orjson
from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Select,
    Table,
    delete,
    func,
    literal_column,
    select,
    text,
)

from ...models.engine.placings import Placing, Placings
from ...models.sessions import OUTSIDE_SESSIONS
from ...models.text.times import DAY
from .. import failures, usage
from ..collisions import edit_rows
from ..db.checkpoints import DECISIONS
from ..db.database import is_sqlite
from ..evidence import evidence_rows, tallies
from ..queries.history import in_partition
from ..states import Owner
from ..stored_events import IS_KEPT, KEPT_TYPES, event_contexts, event_rows, stored_events
from . import ids, pages

PAGE = 2000


class Dropped(NamedTuple):
    events: int
    ended: set[Owner]
    """The sessions with an end among them."""


def drop_events(connection: Connection, generation: int, part: int, before: int, limit: int) -> Dropped:
    """The next page, as far as every event in it is older than `before` and short of the offset `limit`."""
    start = pages.expired_to(connection, generation, part)
    found = connection.execute(_next_events(generation, part, start, limit).limit(PAGE)).all()
    if not (rows := list(takewhile(lambda row: _is_old(row, before), found))):
        return Dropped(0, set())
    stop, high_at = rows[-1].position + 1, rows[-1].high_at
    pages.add(connection, generation, part, pages.Page(start, stop, high_at, _placings(rows, start, stop)))
    going = [(row, _name(row)) for row in rows if row.type not in KEPT_TYPES]
    ids.keep(connection, generation, (_trace(row, name) for row, name in going))
    usage.sum_up(connection, generation, {(row.agent, name) for row, name in going if row.type == "usage"})
    failures.sum_up(connection, generation, [(row.agent, row.id) for row in rows if row.ok == 0])
    stored, shared = stored_events.c, event_contexts.c
    here = stored.part == part, stored.generation == generation, stored.position.between(start, stop - 1)
    connection.execute(delete(stored_events).where(*here, text(f"NOT {IS_KEPT}")))
    unused = shared.generation == generation, shared.part == part, shared.day.between(0, high_at // DAY - 1)
    connection.execute(delete(event_contexts).where(*unused))
    return Dropped(len(rows), {(row.agent, row.session) for row in rows if row.type == "session_end"})


def has_old_events(
    connection: Connection, generation: int, part: int, before: int, start: int, limit: int
) -> bool:
    return _is_old(connection.execute(_next_events(generation, part, start, limit).limit(1)).first(), before)


def _next_events(generation: int, part: int, start: int, limit: int) -> Select[*tuple[Any, ...]]:
    own = event_rows.c
    placed = own[
        "position", "agent", "session", "id", "type", "ok", "at", "previous_at", "stretch", "high_at"
    ]
    query = select(*placed, own.dated, own.shared_fields, own.rest).where(*in_partition(generation, part))
    return query.where(own.position >= start, own.position < limit).order_by(own.position)


def _is_old(row: Row[*tuple[Any, ...]] | None, before: int) -> bool:
    return row is not None and max(row.high_at, row.dated) < before


def _placings(rows: Sequence[Row[*tuple[Any, ...]]], start: int, stop: int) -> str:
    placings = Placings(start)
    for position, agent, session, _, kind, _, at, previous_at, stretch, _, dated, *_ in rows:
        placings.accept(position)
        if kind not in OUTSIDE_SESSIONS:
            placings.note(position, (agent, session), dated, Placing(at, previous_at, stretch))
    return placings.encoded(stop)


def _name(row: Row[*tuple[Any, ...]]) -> str:
    return orjson.loads(f'{{"v":1{row.rest}').get("request", row.id) if row.type == "usage" else row.id


def _trace(row: Row[*tuple[Any, ...]], name: str) -> ids.Trace:
    at = None if row.shared_fields.endswith(',"untimed":true') else row.dated
    return ids.trace_of(row.agent, row.session, name, at, row.type == "usage")


def revisions_with_old_evidence(connection: Connection, generation: int, before: int) -> list[str]:
    counted = select(tallies.c.revision).where(tallies.c.generation == generation).distinct().subquery()
    old = select(evidence_rows.c.at).where(*_old_evidence(generation, counted.c.revision, before))
    return list(connection.scalars(select(counted).where(old.limit(1).scalar_subquery().is_not(None))))


def _old_evidence(generation: int, revision: object, before: int) -> tuple[ColumnElement[bool], ...]:
    """Imported pieces stay, as a second import is checked against them."""
    own = evidence_rows.c
    return own.generation == generation, own.revision == revision, own.at < before, own.part != DECISIONS


def drop_evidence(connection: Connection, generation: int, revision: str, before: int) -> int:
    return _drop_oldest(connection, evidence_rows, _old_evidence(generation, revision, before))


def _old_edits(generation: int, before: int) -> tuple[ColumnElement[bool], ...]:
    """The `+ 0` keeps the planner on the index of times."""
    return edit_rows.c.generation + 0 == generation, edit_rows.c.at < before


def has_old_edits(connection: Connection, generation: int, before: int) -> bool:
    oldest = select(edit_rows.c.at).where(*_old_edits(generation, before)).order_by(edit_rows.c.at)
    return connection.scalar(oldest.limit(1)) is not None


def drop_edits(connection: Connection, generation: int, before: int) -> int:
    return _drop_oldest(connection, edit_rows, _old_edits(generation, before))


def _drop_oldest(connection: Connection, table: Table, old: Sequence[ColumnElement[bool]]) -> int:
    place: ColumnElement[Any] = literal_column("rowid" if is_sqlite(connection) else "ctid")
    some = select(place).select_from(table).where(*old).order_by(table.c.at).limit(PAGE).correlate(None)
    these = (
        place.in_(some) if is_sqlite(connection) else place == func.any(func.array(some.scalar_subquery()))
    )
    return connection.execute(delete(table).where(these)).rowcount
