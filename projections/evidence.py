"""Each revision's pieces of evidence, found here or imported, and their tallies.

Imported rows have the decisions log's part, so that no partition ever takes them back.
"""

import orjson
from sqlalchemy import (
    ColumnElement,
    Connection,
    Table,
    delete,
    func,
    select,
    update,
)

from ..models.decisions import EvidenceImported, HypothesisDecision
from ..models.engine.judge import VERDICTS
from ..models.hypotheses.hypothesis import Hypothesis
from ..models.hypotheses.imports import SESSION, counts_for, imported_revision
from .changes import Changes
from .db import bulk
from .db.checkpoints import DECISIONS
from .db.columns import numbers, texts
from .db.views import LIVE, View
from .tables import projection

evidence_rows = projection(
    "evidence_rows",
    "revision at agent event number",
    *texts("revision"),
    *numbers("at"),
    *texts("agent event"),
    *numbers("number part hindsight"),
    *texts("session verdict detail"),
)
tallies = projection(
    "tallies", "revision part", *texts("revision"), *numbers("part violated survived skipped hindsight")
)

SUPPORTS = "r.polarity = 'violation-supports'"
VIEWS = {
    "evidence": View(
        f"""
        SELECT r.hypothesis, r.number AS revision, e.agent, e.session, e.event, TIME(e.at) AS at, e.verdict,
            CASE WHEN (e.verdict = 'violated') = ({SUPPORTS}) THEN 1 ELSE 0 END AS supports,
            e.hindsight, e.detail
        FROM evidence_rows e
        JOIN revision_rows r ON r.generation = e.generation AND r.revision = e.revision
        WHERE e.generation = {LIVE} AND e.verdict <> 'skipped'""",
        columns="hypothesis revision:int agent session event at:time verdict supports:int hindsight:int "
        "detail:json",
        order="hypothesis revision at agent event detail",
    ),
}


def write(connection: Connection, generation: int, changes: Changes) -> None:
    for revision, until in changes.ends.items():
        _retract(connection, (generation, revision, changes.part), until)
    rows: list[bulk.Row] = []
    totals: list[bulk.Row] = []
    for revision, judged in changes.judged:
        key, by_verdict, hindsights = revision.key, dict.fromkeys(VERDICTS, 0), 0
        for seen, number, verdict, detail in judged.evidence:
            hindsight = int(seen.at < revision.created_at and verdict != "skipped")
            by_verdict[verdict] += 1
            hindsights += hindsight
            event, facts = seen.event, orjson.dumps(detail, default=str).decode()
            where = generation, key, seen.at, event.agent, event.id, number, changes.part
            rows.append((*where, hindsight, event.session, verdict, facts))
        for piece in judged.withdrawn:
            by_verdict[piece.verdict] -= 1
            hindsights -= int(piece.at < revision.created_at and piece.verdict != "skipped")
            name = generation, key, piece.at, piece.agent, piece.event, piece.number
            row = zip(evidence_rows.primary_key, name, strict=True)
            connection.execute(delete(evidence_rows).where(*(column == value for column, value in row)))
        if judged.evidence or judged.withdrawn:
            totals.append((generation, key, changes.part, *by_verdict.values(), hindsights))
    bulk.insert(connection, evidence_rows, rows)
    bulk.upsert(connection, tallies, totals, "add")


def _retract(connection: Connection, owner: tuple[int, str, int], until: int) -> None:
    """Takes back what was counted past a revision's end before a partition heard of it."""
    own = evidence_rows.c
    too_late = *owned(evidence_rows, *owner), own.at >= until
    sums = {verdict: func.count().filter(own.verdict == verdict) for verdict in VERDICTS}
    sums["hindsight"] = func.count().filter(own.hindsight == 1)
    if any(counts := connection.execute(select(*sums.values()).where(*too_late)).one()):
        connection.execute(delete(evidence_rows).where(*too_late))
        less = {name: tallies.c[name] - count for name, count in zip(sums, counts, strict=True)}
        connection.execute(update(tallies).where(*owned(tallies, *owner)).values(less))


def owned(table: Table, generation: int, revision: str, part: int) -> list[ColumnElement[bool]]:
    return [table.c.generation == generation, table.c.revision == revision, table.c.part == part]


def fold_imported(
    connection: Connection, generation: int, decision: HypothesisDecision, old: Hypothesis, new: Hypothesis
) -> None:
    if isinstance(decision, EvidenceImported):
        revision, piece = imported_revision(new), decision.piece
        verdict = piece.verdict if counts_for(revision, piece) else "skipped"
        detail = orjson.dumps({**piece.detail, "imported": True, "assumed": piece.assumed}).decode()
        key = generation, revision.key, piece.at, revision.terms.agent, decision.id, 0
        bulk.insert(connection, evidence_rows, [(*key, DECISIONS, 0, SESSION, verdict, detail)])
        tally = generation, revision.key, DECISIONS, *(int(verdict == each) for each in VERDICTS), 0
        bulk.upsert(connection, tallies, [tally], "add")
    elif decision.type == "hypothesis_imported" and decision.opening == "continues":
        before, after = imported_revision(old).key, imported_revision(new).key
        for table in (evidence_rows, tallies):
            connection.execute(
                update(table).where(*owned(table, generation, before, DECISIONS)).values(revision=after)
            )


def imported_ids(connection: Connection, generation: int, revision: str) -> set[str]:
    table = evidence_rows
    return set(
        connection.scalars(select(table.c.event).where(*owned(table, generation, revision, DECISIONS)))
    )
