"""Imported evidence and readouts, among those that Probanda found itself.

Their rows have the decisions log's part, so that no partition ever takes them back.
"""

from collections.abc import Sequence

import orjson
from sqlalchemy import ColumnElement, Connection, Table, and_, bindparam, delete, func, select, update

from ..models.decisions import EvidenceImported, HypothesisDecision, ReadoutImported
from ..models.engine.judge import VERDICTS
from ..models.events import ToolCall
from ..models.hypotheses.hypothesis import Hypothesis
from ..models.hypotheses.imports import PREFIX, SESSION, counts_for, imported_revision, is_same_ask
from ..models.sessions import Seen
from . import tables
from .db import bulk
from .db.checkpoints import DECISIONS
from .queries import facts

# A range of the primary key. Only an imported readout lacks the count since the user's message.
_IS_IMPORTED = and_(
    tables.asks.c.event >= PREFIX,
    tables.asks.c.event <= f"{PREFIX}g",
    tables.asks.c.since_user_message.is_(None),
)
_IMPORTED_ASKS = select(tables.asks).where(
    tables.asks.c.generation == bindparam("generation"),
    tables.asks.c.agent.in_(bindparam("agents", expanding=True)),
    _IS_IMPORTED,
)


def _imported(table: Table, generation: int, revision: str) -> list[ColumnElement[bool]]:
    return [table.c.generation == generation, table.c.revision == revision, table.c.part == DECISIONS]


def piece_ids(connection: Connection, generation: int, revision: str) -> set[str]:
    table = tables.evidence
    return set(connection.scalars(select(table.c.event).where(*_imported(table, generation, revision))))


def logged(connection: Connection, generation: int, decision_ids: Sequence[str]) -> set[str]:
    keys = [(decision_id,) for decision_id in decision_ids]
    return {row[0] for row in bulk.lookup(connection, tables.decisions, generation, keys, "t.id")}


def fold_evidence(
    connection: Connection, generation: int, decision: HypothesisDecision, old: Hypothesis, new: Hypothesis
) -> None:
    if isinstance(decision, EvidenceImported):
        revision, piece = imported_revision(new), decision.piece
        verdict = piece.verdict if counts_for(revision, piece) else "skipped"
        detail = orjson.dumps({**piece.detail, "imported": True, "assumed": piece.assumed}).decode()
        key = generation, revision.key, piece.at, revision.terms.agent, decision.id, 0
        bulk.insert(connection, tables.evidence, [(*key, DECISIONS, 0, SESSION, verdict, detail)])
        tally = generation, revision.key, DECISIONS, *(int(verdict == each) for each in VERDICTS), 0
        bulk.upsert(connection, tables.tallies, [tally], "add")
    elif decision.type == "hypothesis_imported" and decision.opening == "continues":
        before, after = imported_revision(old).key, imported_revision(new).key
        for table in (tables.evidence, tables.tallies):
            connection.execute(
                update(table).where(*_imported(table, generation, before)).values(revision=after)
            )


def fold_readout(connection: Connection, generation: int, decision: ReadoutImported, position: int) -> None:
    """An ask that a session's log tells of too has one readout, Probanda's own, whichever came first."""
    table, agent, readout = tables.asks, decision.agent, decision.readout
    mine = table.c.generation == generation, table.c.agent == agent, table.c.session == readout.session
    ids = connection.scalars(select(table.c.event).where(*mine, ~_IS_IMPORTED))
    calls = facts.events(connection, generation, [(agent, event) for event in ids]).values()
    is_new = not any(
        isinstance(call, ToolCall) and is_same_ask(readout.at, call.at, call.duration_ms) for call in calls
    )
    if is_new:
        figures = readout.evidence_calls, readout.calls_since_last, None
        words = orjson.dumps(readout.tools).decode(), readout.line
        row = generation, agent, decision.id, readout.session, readout.at, position, *figures, *words
        bulk.insert(connection, table, [row])
    _count_asks(connection, generation, agent, int(is_new), readout.evidence_calls, readout.at)


def supersede_readouts(connection: Connection, generation: int, asks: Sequence[Seen]) -> None:
    """The other half of `fold_readout`, for calls that arrive after the import."""
    calls = [seen.event for seen in asks if isinstance(seen.event, ToolCall)]
    if not calls:
        return
    table, agents = tables.asks, sorted({call.agent for call in calls})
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
    bulk.upsert(connection, tables.agent_totals, [row], "add")


def reminders_sent(connection: Connection, generation: int, agent: str) -> int:
    """The rest of an agent's count of reflections was imported."""
    table = tables.reflection_records
    sent = table.c.generation == generation, table.c.agent == agent, table.c.outcome == "sent"
    return connection.execute(select(func.count()).where(*sent)).scalar_one()
