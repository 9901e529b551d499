"""The steps of every study."""

import orjson
from sqlalchemy import (
    Column,
    Connection,
    Double,
    Index,
    func,
    select,
)

from ..models.events import Experiment, stored_event
from .changes import Changes
from .db import bulk
from .db.columns import numbers, texts
from .db.views import LIVE, View
from .events import event_rows
from .tables import projection

experiment_rows = projection(
    "experiment_rows",
    "agent event",
    *texts("agent event study step name metric unit direction"),
    *texts("idea? command? status? source? metrics ref? error?"),
    *numbers("at number? kept repeats mismatch"),
    *(Column(name, Double) for name in ("value", "noise", "supplied")),
)
Index("experiment_rows_by_study", experiment_rows.c.study, experiment_rows.c.generation)

# An imported log has the same ids under any agent's name. Each step counts once, under the first name.
_STEPS = f"""experiment_rows e WHERE generation = {LIVE} AND NOT EXISTS (
    SELECT 1 FROM experiment_rows other
    WHERE other.generation = e.generation AND other.study = e.study AND other.event = e.event
        AND other.agent < e.agent
)"""
VIEWS = {
    "experiments": View(
        f"""
        SELECT agent, study, name, metric, unit, direction, number AS run, event, TIME(at) AS at, idea,
            command, status, kept, value,
            CASE WHEN direction = 'lower' THEN min(CASE WHEN kept = 1 THEN value END) OVER so_far
                ELSE max(CASE WHEN kept = 1 THEN value END) OVER so_far END AS best,
            noise, repeats, source, supplied, mismatch, metrics
        FROM {_STEPS} AND step = 'log'
        WINDOW so_far AS (PARTITION BY study ORDER BY number, at, event)""",
        columns="agent study name metric unit direction run:int event at:time idea command status kept:int "
        "value:float best:float noise:float repeats:int source supplied:float mismatch:int metrics:json",
        order="study run at event",
    ),
    "experiment_steps": View(
        f"""
        SELECT agent, study, name, event, TIME(at) AS at, step, number AS run, command, status, value,
            ref, error
        FROM {_STEPS}""",
        columns="agent study name event at:time step run:int command status value:float ref error",
        order="study at event",
    ),
}


def write(connection: Connection, generation: int, changes: Changes) -> None:
    rows = [
        (
            *(generation, e.agent, e.id, e.study, e.step, e.name, e.metric, e.unit, e.direction),
            *(e.idea, e.command, e.status, e.source, orjson.dumps(e.metrics).decode(), e.ref, e.error),
            *(e.at, e.index, int(e.status == "kept"), len(e.samples), int(e.mismatch)),
            *(e.value if e.status not in ("crashed", "timed_out") else None, e.noise, e.supplied),
        )
        for seen in changes.observed.seen
        if seen.type == "experiment" and isinstance(e := seen.event, Experiment)
    ]
    bulk.insert(connection, experiment_rows, rows)


def studies(connection: Connection, generation: int, agent: str | None = None) -> list[str]:
    """Their ids, oldest first."""
    query = (
        select(experiment_rows.c.study)
        .where(experiment_rows.c.generation == generation)
        .group_by(experiment_rows.c.study)
    )
    if agent is not None:
        query = query.where(experiment_rows.c.agent == agent)
    return list(connection.scalars(query.order_by(func.min(experiment_rows.c.at), experiment_rows.c.study)))


def steps(connection: Connection, generation: int, study: str) -> list[Experiment]:
    """In the order of their times. A step that was imported under two agents comes once."""
    own = experiment_rows.c
    query = select(own.agent, own.event).where(own.generation == generation, own.study == study)
    keys = [tuple(row) for row in connection.execute(query.order_by(own.at, own.agent, own.event))]
    rows = bulk.lookup(connection, event_rows, generation, keys, "t.agent, t.id, t.body")
    bodies, found = {row[:2]: row[2] for row in rows}, dict[str, Experiment]()
    for body in (bodies[key] for key in keys):
        if isinstance(each := stored_event(body), Experiment):
            found.setdefault(each.id, each)
    return list(found.values())
