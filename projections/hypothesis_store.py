"""The hypothesis store and the notices: the decisions log, folded."""

from collections.abc import Sequence

import orjson
from sqlalchemy import Connection, select, update

from ..models.decisions import (
    Decision,
    HypothesisDecision,
    NoticeDelivered,
    NoticeRaised,
    ReadoutImported,
    ReflectionDecision,
    decode_decision,
    evolve,
)
from ..models.engine.admission import Record
from ..models.errors import BadInput, Refused
from ..models.hypotheses.hypothesis import Hypothesis
from ..models.text.json import storable
from . import imports, reflections, tables
from .db import bulk
from .db.checkpoints import DECISIONS


def fold(connection: Connection, generation: int, records: Sequence[Record]) -> None:
    for record in records:
        try:
            decision = decode_decision(record.value)
        except BadInput as error:
            place = f"decisions, offset {record.offset}"
            row = (generation, place, DECISIONS, record.offset, record.appended_at, None, place, str(error))
            bulk.upsert(connection, tables.set_aside, [row], "keep")
            continue
        if bulk.lookup(connection, tables.decisions, generation, [(decision.id,)], "t.id"):
            continue
        refusal = None
        try:
            _apply(connection, generation, decision, record.offset)
        except Refused as error:
            refusal = str(error)
        row = (generation, decision.id, decision.type, refusal, record.offset, decision.at)
        bulk.upsert(connection, tables.decisions, [row], "keep")


def _apply(connection: Connection, generation: int, decision: Decision, position: int) -> None:
    if isinstance(decision, HypothesisDecision):
        _evolve(connection, generation, decision, position)
    elif isinstance(decision, ReflectionDecision):
        reflections.fold(connection, generation, decision)
    elif isinstance(decision, ReadoutImported):
        imports.fold_readout(connection, generation, decision, position)
    elif isinstance(decision, NoticeRaised):
        about = decision.kind, decision.agent, decision.hypothesis, decision.text
        row = (generation, decision.id, *about, position, decision.at, None)
        bulk.upsert(connection, tables.notices, [row], "keep")
    elif isinstance(decision, NoticeDelivered):
        table = tables.notices
        waiting = (
            table.c.generation == generation,
            table.c.id == decision.notice,
            table.c.delivered_at.is_(None),
        )
        connection.execute(update(table).where(*waiting).values(delivered_at=decision.at))


def _evolve(connection: Connection, generation: int, decision: HypothesisDecision, position: int) -> None:
    found = bulk.lookup(
        connection, tables.hypotheses, generation, [(decision.hypothesis,)], "t.body, t.added, t.revised"
    )
    old, added, revised = None, position, position
    if found:
        old, added, revised = Hypothesis.model_validate_json(found[0][0]), found[0][1], found[0][2]
    new = evolve(old, decision)
    if old is not None:
        imports.fold_evidence(connection, generation, decision, old, new)
    if old is None or old.revisions != new.revisions:
        revised = position
        bulk.upsert(connection, tables.revisions, _revision_rows(generation, new), "replace")
    rules = [
        (generation, new.id, number, rule.text, rule.adopted_at, rule.written_at, rule.withdrawn_at)
        for number, rule in enumerate(new.rules, 1)
    ]
    bulk.upsert(connection, tables.rules, rules, "replace")
    row = (generation, new.id, new.source, new.stage, new.current.key, new.model_dump_json())
    bulk.upsert(connection, tables.hypotheses, [(*row, added, revised, position)], "replace")


def _revision_rows(generation: int, hypothesis: Hypothesis) -> list[bulk.Row]:
    return [
        (
            *(generation, revision.key, hypothesis.id, terms.statement, terms.prediction, terms.agent),
            *(orjson.dumps(terms.labels).decode(), terms.kind, orjson.dumps(terms.parameters).decode()),
            *(terms.polarity, terms.decide, revision.number, terms.threshold),
            *(revision.created_at, terms.since, revision.until, terms.bound),
        )
        for revision in hypothesis.revisions
        for terms in [revision.terms]
    ]


def hypotheses(connection: Connection, generation: int, changed_from: int = 0) -> list[Hypothesis]:
    """In the order they were added."""
    table = tables.hypotheses
    query = select(table.c.body).where(table.c.generation == generation, table.c.changed >= changed_from)
    return [
        Hypothesis.model_validate_json(body) for body in connection.scalars(query.order_by(table.c.added))
    ]


def hypotheses_starting(connection: Connection, generation: int, prefix: str) -> list[Hypothesis]:
    """The first few whose id starts with `prefix`."""
    table, prefix = tables.hypotheses, storable(prefix)
    query = select(table.c.id, table.c.body).where(table.c.generation == generation, table.c.id >= prefix)
    rows = connection.execute(query.order_by(table.c.id).limit(5))
    return [Hypothesis.model_validate_json(row.body) for row in rows if row.id.startswith(prefix)]


def refusals(connection: Connection, generation: int, decision_ids: Sequence[str]) -> dict[str, str]:
    """Why each of these decisions had no effect, for those that had none."""
    keys = [(decision_id,) for decision_id in decision_ids]
    rows = bulk.lookup(connection, tables.decisions, generation, keys, "t.id, t.refusal")
    return {decision_id: refusal for decision_id, refusal in rows if refusal}


def raised_notices(connection: Connection, generation: int, notice_ids: Sequence[str]) -> set[str]:
    keys = [(notice_id,) for notice_id in notice_ids]
    return {row[0] for row in bulk.lookup(connection, tables.notices, generation, keys, "t.id")}
