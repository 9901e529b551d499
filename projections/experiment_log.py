"""The steps of every study: their rows, and the reads of them."""

from collections.abc import Iterable

import orjson
from sqlalchemy import Connection, func, select

from ..models.events import Event, Experiment, stored_event
from . import tables
from .db import bulk

_table = tables.experiments


def write(connection: Connection, generation: int, events: Iterable[Event]) -> None:
    rows = [
        (
            *(generation, e.agent, e.id, e.study, e.step, e.name, e.metric, e.unit, e.direction),
            *(e.idea, e.command, e.status, e.source, orjson.dumps(e.metrics).decode(), e.ref, e.error),
            *(e.at, e.index, int(e.status == "kept"), len(e.samples), int(e.mismatch)),
            *(e.value if e.status not in ("crashed", "timed_out") else None, e.noise, e.supplied),
        )
        for e in events
        if isinstance(e, Experiment)
    ]
    bulk.insert(connection, _table, rows)


def studies(connection: Connection, generation: int, agent: str | None = None) -> list[str]:
    """Their ids, oldest first."""
    query = select(_table.c.study).where(_table.c.generation == generation).group_by(_table.c.study)
    if agent is not None:
        query = query.where(_table.c.agent == agent)
    return list(connection.scalars(query.order_by(func.min(_table.c.at), _table.c.study)))


def steps(connection: Connection, generation: int, study: str) -> list[Experiment]:
    """In the order of their times."""
    events = tables.events
    query = (
        select(events.c.body)
        .where(_table.c.generation == generation, _table.c.study == study)
        .where(events.c.generation == generation, events.c.agent == _table.c.agent)
        .where(events.c.id == _table.c.event)
        .order_by(_table.c.at, _table.c.agent, _table.c.event)
    )
    return [each for body in connection.scalars(query) if isinstance(each := stored_event(body), Experiment)]
