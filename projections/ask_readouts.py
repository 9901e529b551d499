"""How much looking came before each question to a person: measured here, or imported."""

from collections.abc import Sequence

import orjson
from sqlalchemy import (
    Connection,
    Index,
    and_,
    bindparam,
    delete,
    select,
)

from ..models.decisions import ReadoutImported
from ..models.events import ToolCall, stored_event
from ..models.hypotheses.imports import PREFIX, is_same_ask
from ..models.sessions import Seen
from .changes import Changes
from .db import bulk
from .db.columns import numbers, texts
from .db.views import LIVE, View
from .events import event_rows
from .sessions import agent_totals
from .tables import projection

ask_rows = projection(
    "ask_rows",
    "agent event",
    *texts("agent event session"),
    *numbers("at position evidence_calls calls_since_last? since_user_message?"),
    *texts("tools line"),
)
Index("ask_rows_by_time", *ask_rows.c["at", "generation"])
Index("ask_rows_by_agent_and_time", *ask_rows.c["agent", "at", "generation"])

VIEWS = {
    "asks": View(
        f"""
        SELECT agent, session, event, TIME(at) AS at, evidence_calls, calls_since_last, since_user_message,
            tools, line
        FROM ask_rows WHERE generation = {LIVE}""",
        columns="agent session event at:time evidence_calls:int calls_since_last:int since_user_message:int "
        "tools:json line",
        order="at agent event",
    ),
}

# A range of the primary key. Only an imported readout lacks the count since the user's message.
_IS_IMPORTED = and_(
    ask_rows.c.event >= PREFIX,
    ask_rows.c.event <= f"{PREFIX}g",
    ask_rows.c.since_user_message.is_(None),
)
_IMPORTED_ASKS = select(ask_rows).where(
    ask_rows.c.generation == bindparam("generation"),
    ask_rows.c.agent.in_(bindparam("agents", expanding=True)),
    _IS_IMPORTED,
)


def write(connection: Connection, generation: int, changes: Changes) -> None:
    observed = changes.observed
    positions = {logged.key: logged.offset for logged in changes.accepted} if observed.asks else {}
    asks = [
        (
            *(generation, seen.event.agent, seen.event.id, seen.event.session),
            *(seen.at, positions[seen.event.agent, seen.event.id]),
            *(readout.evidence_calls, readout.calls_since_last, readout.since_user_message),
            *(orjson.dumps(readout.tools).decode(), readout.line),
        )
        for seen, readout in observed.asks
    ]
    bulk.insert(connection, ask_rows, asks)


def fold_imported(connection: Connection, generation: int, decision: ReadoutImported, position: int) -> None:
    """An ask that a session's log tells of too has one readout, Probanda's own, whichever came first."""
    table, agent, readout = ask_rows, decision.agent, decision.readout
    mine = table.c.generation == generation, table.c.agent == agent, table.c.session == readout.session
    ids = connection.scalars(select(table.c.event).where(*mine, ~_IS_IMPORTED))
    bodies = bulk.lookup(connection, event_rows, generation, [(agent, event) for event in ids], "t.body")
    calls = [stored_event(body) for (body,) in bodies]
    is_new = not any(
        isinstance(call, ToolCall) and is_same_ask(readout.at, call.at, call.duration_ms) for call in calls
    )
    if is_new:
        figures = readout.evidence_calls, readout.calls_since_last, None
        words = orjson.dumps(readout.tools).decode(), readout.line
        row = generation, agent, decision.id, readout.session, readout.at, position, *figures, *words
        bulk.insert(connection, table, [row])
    _count_asks(connection, generation, agent, int(is_new), readout.evidence_calls, readout.at)


def supersede_imported(connection: Connection, generation: int, asks: Sequence[Seen]) -> None:
    """The other half of `fold_imported`, for calls that arrive after the import."""
    calls = [seen.event for seen in asks if isinstance(seen.event, ToolCall)]
    if not calls:
        return
    table, agents = ask_rows, sorted({call.agent for call in calls})
    for row in connection.execute(_IMPORTED_ASKS, {"generation": generation, "agents": agents}).all():
        if any(
            (call.agent, call.session) == (row.agent, row.session)
            and is_same_ask(row.at, call.at, call.duration_ms)
            for call in calls
        ):
            key = table.c.generation == generation, table.c.agent == row.agent, table.c.event == row.event
            connection.execute(delete(table).where(*key))
            _count_asks(connection, generation, row.agent, -1, row.evidence_calls, row.at)


def _count_asks(
    connection: Connection, generation: int, agent: str, change: int, looked: int, at: int
) -> None:
    row = generation, agent, 0, 0, change, 0 if looked else change, at
    bulk.upsert(connection, agent_totals, [row], "add")
