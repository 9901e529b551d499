"""Folds the decisions log: hands each decision to its projection, and records what became of it."""

from collections.abc import Sequence

from sqlalchemy import (
    Connection,
)

from ..models.decisions import (
    Decision,
    HypothesisDecision,
    NoticeDelivered,
    NoticeRaised,
    ReadoutImported,
    ReflectionDecision,
    decode_decision,
)
from ..models.engine.admission import Record
from ..models.errors import BadInput, Refused
from . import ask_readouts, hypothesis_store, notices, reflections
from .db import bulk
from .db.checkpoints import DECISIONS
from .db.columns import numbers, texts
from .events import set_aside_rows
from .tables import projection

decision_rows = projection("decision_rows", "id", *texts("id type refusal?"), *numbers("position at"))

VIEWS = hypothesis_store.VIEWS | reflections.VIEWS


def fold(connection: Connection, generation: int, records: Sequence[Record]) -> None:
    for record in records:
        try:
            decision = decode_decision(record.value)
        except BadInput as error:
            place = f"decisions, offset {record.offset}"
            row = (generation, place, DECISIONS, record.offset, record.appended_at, None, place, str(error))
            bulk.upsert(connection, set_aside_rows, [row], "keep")
            continue
        if bulk.lookup(connection, decision_rows, generation, [(decision.id,)], "t.id"):
            continue
        refusal = None
        try:
            _apply(connection, generation, decision, record.offset)
        except Refused as error:
            refusal = str(error)
        row = (generation, decision.id, decision.type, refusal, record.offset, decision.at)
        bulk.upsert(connection, decision_rows, [row], "keep")


def _apply(connection: Connection, generation: int, decision: Decision, position: int) -> None:
    if isinstance(decision, HypothesisDecision):
        hypothesis_store.fold(connection, generation, decision, position)
    elif isinstance(decision, ReflectionDecision):
        reflections.fold(connection, generation, decision)
    elif isinstance(decision, ReadoutImported):
        ask_readouts.fold_imported(connection, generation, decision, position)
    elif isinstance(decision, NoticeRaised | NoticeDelivered):
        notices.fold(connection, generation, decision, position)


def refusals(connection: Connection, generation: int, decision_ids: Sequence[str]) -> dict[str, str]:
    """Why each of these decisions had no effect, for those that had none."""
    keys = [(decision_id,) for decision_id in decision_ids]
    rows = bulk.lookup(connection, decision_rows, generation, keys, "t.id, t.refusal")
    return {decision_id: refusal for decision_id, refusal in rows if refusal}


def logged_ids(connection: Connection, generation: int, decision_ids: Sequence[str]) -> set[str]:
    keys = [(decision_id,) for decision_id in decision_ids]
    return {row[0] for row in bulk.lookup(connection, decision_rows, generation, keys, "t.id")}
