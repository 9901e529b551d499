"""Each agent's daily reflection and its records: their decisions, folded."""

from collections.abc import Iterator

from sqlalchemy import Connection, Index, func, select

from ..models.decisions import ReflectionDecision, ReflectionRecorded, ReflectionSet
from ..models.reflection.reminders import Reflection, evolve
from .db import bulk
from .db.columns import numbers, texts
from .db.views import LIVE, View
from .notices import notice_rows
from .tables import projection

reflection_rows = projection("reflection_rows", "agent", *texts("agent body"))
reflection_record_rows = projection(
    "reflection_record_rows", "agent id", *texts("agent id day outcome reason notice?"), *numbers("at")
)
Index("reflection_record_rows_by_time", *reflection_record_rows.c["at", "generation"])

VIEWS = {
    "reflections": View(
        f"""
        SELECT r.agent, r.day, TIME(r.at) AS at, r.outcome, r.reason, r.notice,
            TIME(n.delivered_at) AS delivered_at, n.text
        FROM reflection_record_rows r
        LEFT JOIN notice_rows n ON n.generation = r.generation AND n.id = r.notice
        WHERE r.generation = {LIVE}""",
        columns="agent day at:time outcome reason notice delivered_at:time text",
        order="at agent outcome reason notice",
    ),
}


def fold(connection: Connection, generation: int, decision: ReflectionDecision) -> None:
    state = evolve(state_of(connection, generation, decision.agent), decision)
    bulk.upsert(connection, reflection_rows, [(generation, state.agent, state.model_dump_json())], "replace")
    if isinstance(decision, ReflectionRecorded):
        what = decision.day.isoformat(), decision.outcome, decision.reason, decision.notice
        row = (generation, decision.agent, decision.id, *what, decision.at)
        bulk.upsert(connection, reflection_record_rows, [row], "keep")


def state_of(connection: Connection, generation: int, agent: str) -> Reflection:
    found = bulk.lookup(connection, reflection_rows, generation, [(agent,)], "t.body")
    return Reflection.model_validate_json(found[0][0]) if found else Reflection(agent=agent)


def states(connection: Connection, generation: int) -> list[Reflection]:
    table = reflection_rows
    query = select(table.c.body).where(table.c.generation == generation).order_by(table.c.agent)
    return [Reflection.model_validate_json(body) for body in connection.scalars(query)]


def undelivered(connection: Connection, generation: int, notices: list[str]) -> set[str]:
    keys = [(notice,) for notice in notices]
    rows = bulk.lookup(connection, notice_rows, generation, keys, "t.id, t.delivered_at")
    return {notice for notice, delivered_at in rows if delivered_at is None}


def reminders_sent(connection: Connection, generation: int, agent: str) -> int:
    """The rest of an agent's count of reflections was imported."""
    table = reflection_record_rows
    sent = table.c.generation == generation, table.c.agent == agent, table.c.outcome == "sent"
    return connection.execute(select(func.count()).where(*sent)).scalar_one()


def as_decisions(connection: Connection, generation: int) -> Iterator[ReflectionDecision]:
    """What would write these records again, and leave each agent with its schedule and its count."""
    table = reflection_record_rows
    query = select(table).where(table.c.generation == generation).order_by(table.c.at, table.c.id)
    for row in connection.execute(query).all():
        yield ReflectionRecorded.model_validate(row, from_attributes=True)
    for number, state in enumerate(states(connection, generation)):
        if state.schedule is not None:
            settings = {"agent": state.agent, "schedule": state.schedule, "handled_to": state.handled_to}
            # The number of settings is part of a reminder's id, so that one which was sent is not sent again.
            for setting in range(state.settings):
                record = {"id": f"recovered:reflection:{number}:{setting}", "cause": "set"}
                yield ReflectionSet.model_validate({**settings, **record, "at": state.handled_to})
            count = state.count - reminders_sent(connection, generation, state.agent)
            record = {"id": f"recovered:reflection:{number}", "cause": "imported", "count": count}
            yield ReflectionSet.model_validate(
                {**settings, **record, "at": state.handled_to, "last_day": state.spent_day}
            )
