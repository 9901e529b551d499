"""Folds the decisions log: hands each decision to its projection, and records what became of it."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager

from sqlalchemy import Connection, bindparam, select
from sqlalchemy.exc import IntegrityError

from ..models.decisions import (
    Decision,
    HypothesisDecision,
    NoticeDelivered,
    NoticeRaised,
    ReadoutImported,
    ReflectionDecision,
    TokenSet,
    TrialDecision,
    decode_decision,
)
from ..models.engine.admission import Record
from ..models.errors import BadInput, Refused
from ..models.forgetting.forgotten import PREFIX, Forgotten, forgetting_in
from . import ask_readouts, hypothesis_store, notices, reflections, trials
from .db import bulk, tokens
from .db.checkpoints import DECISIONS
from .db.columns import numbers, texts
from .events import set_aside_rows
from .tables import projection

decision_rows = projection(
    "decision_rows", "id", *texts("id type refusal?"), *numbers("position at appended_at?"), *texts("record?")
)

VIEWS = hypothesis_store.VIEWS | reflections.VIEWS

_FORGETTINGS = (
    decision_rows.c.generation == bindparam("number"),
    decision_rows.c.id > PREFIX,
    decision_rows.c.id < f"{PREFIX[:-1]};",
)
_THEIR_IDS = select(decision_rows.c.id).where(*_FORGETTINGS).order_by(decision_rows.c.position)
_THEIR_RECORDS = (
    select(*decision_rows.c["position", "appended_at", "record"])
    .where(*_FORGETTINGS)
    .order_by(decision_rows.c.position)
)

_last_read: list[tuple[list[str], Forgotten]] = [([], Forgotten())]
"""Ids are random, so they say what was read whatever the store."""


def fold(connection: Connection, generation: int, records: Sequence[Record]) -> None:
    gone = forgotten(connection, generation)
    for record in records:
        if gone.covers_record("decisions", record):
            continue
        try:
            decision = decode_decision(record.value)
            if not bulk.lookup(connection, decision_rows, generation, [(decision.id,)], "t.id"):
                with _undone_if_unstorable(connection):
                    _record(connection, generation, decision, record)
        except BadInput as error:
            place = f"decisions, offset {record.offset}"
            row = (generation, place, DECISIONS, record.offset, record.appended_at, None, place, str(error))
            bulk.upsert(connection, set_aside_rows, [row], "keep")


@contextmanager
def _undone_if_unstorable(connection: Connection) -> Generator[None]:
    """A well-formed decision can still clash with the rows before it, and would on every retry."""
    dbapi = connection.dialect.loaded_dbapi
    connection.exec_driver_sql("SAVEPOINT decision")
    try:
        yield
    except (IntegrityError, dbapi.IntegrityError):
        connection.exec_driver_sql("ROLLBACK TO decision")
        connection.exec_driver_sql("RELEASE decision")
        raise BadInput("the decision does not fit what is stored") from None
    connection.exec_driver_sql("RELEASE decision")


def _record(connection: Connection, generation: int, decision: Decision, record: Record) -> None:
    refusal = None
    try:
        _apply(connection, generation, decision, record.offset)
    except Refused as error:
        refusal = str(error)
    whole = record.appended_at, record.value.decode()  # So that a lost log can be written again.
    row = (generation, decision.id, decision.type, refusal, record.offset, decision.at, *whole)
    bulk.upsert(connection, decision_rows, [row], "keep")


def _apply(connection: Connection, generation: int, decision: Decision, position: int) -> None:
    if isinstance(decision, HypothesisDecision):
        hypothesis_store.fold(connection, generation, decision, position)
    elif isinstance(decision, ReflectionDecision):
        reflections.fold(connection, generation, decision)
    elif isinstance(decision, TrialDecision):
        trials.fold(connection, generation, decision, position)
    elif isinstance(decision, ReadoutImported):
        ask_readouts.fold_imported(connection, generation, decision, position)
    elif isinstance(decision, NoticeRaised | NoticeDelivered):
        notices.fold(connection, generation, decision, position)
    elif isinstance(decision, TokenSet):
        tokens.fold(connection, decision)


def refusals(connection: Connection, generation: int, decision_ids: Sequence[str]) -> dict[str, str]:
    """Why each of these decisions had no effect, for those that had none."""
    keys = [(decision_id,) for decision_id in decision_ids]
    rows = bulk.lookup(connection, decision_rows, generation, keys, "t.id, t.refusal")
    return {decision_id: refusal for decision_id, refusal in rows if refusal}


def logged_ids(connection: Connection, generation: int, decision_ids: Sequence[str]) -> set[str]:
    keys = [(decision_id,) for decision_id in decision_ids]
    return {row[0] for row in bulk.lookup(connection, decision_rows, generation, keys, "t.id")}


def forgotten(connection: Connection, generation: int) -> Forgotten:
    ids, (known, found) = list(connection.scalars(_THEIR_IDS, {"number": generation})), _last_read[0]
    if ids != known:
        rows = connection.execute(_THEIR_RECORDS, {"number": generation})
        records = (Record(row.position, row.appended_at, row.record.encode()) for row in rows if row.record)
        found = Forgotten(filter(None, map(forgetting_in, records)))
        _last_read[0] = [each.id for each in found.decisions], found
    return found
