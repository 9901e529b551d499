"""Each agent's daily reflection and its records: their decisions, folded."""

from sqlalchemy import Connection, select

from ..models.decisions import ReflectionDecision, ReflectionRecorded
from ..models.reflection.reminders import Reflection, evolve
from . import tables
from .db import bulk


def fold(connection: Connection, generation: int, decision: ReflectionDecision) -> None:
    state = evolve(state_of(connection, generation, decision.agent), decision)
    bulk.upsert(
        connection, tables.reflections, [(generation, state.agent, state.model_dump_json())], "replace"
    )
    if isinstance(decision, ReflectionRecorded):
        what = decision.day.isoformat(), decision.outcome, decision.reason, decision.notice
        row = (generation, decision.agent, decision.id, *what, decision.at)
        bulk.upsert(connection, tables.reflection_records, [row], "keep")


def state_of(connection: Connection, generation: int, agent: str) -> Reflection:
    found = bulk.lookup(connection, tables.reflections, generation, [(agent,)], "t.body")
    return Reflection.model_validate_json(found[0][0]) if found else Reflection(agent=agent)


def states(connection: Connection, generation: int) -> list[Reflection]:
    table = tables.reflections
    query = select(table.c.body).where(table.c.generation == generation).order_by(table.c.agent)
    return [Reflection.model_validate_json(body) for body in connection.scalars(query)]


def undelivered(connection: Connection, generation: int, notices: list[str]) -> set[str]:
    keys = [(notice,) for notice in notices]
    rows = bulk.lookup(connection, tables.notices, generation, keys, "t.id, t.delivered_at")
    return {notice for notice, delivered_at in rows if delivered_at is None}
