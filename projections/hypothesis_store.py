"""The hypotheses, with their revisions and rules."""

import orjson
from sqlalchemy import (
    Column,
    Connection,
    Double,
    delete,
    select,
)

from ..models.decisions import HypothesisDecision, evolve
from ..models.hypotheses.hypothesis import Hypothesis
from ..models.text.json import storable
from . import evidence
from .db import bulk
from .db.columns import numbers, texts
from .db.views import LIVE, View
from .evidence import SUPPORTS
from .tables import projection

hypothesis_rows = projection(
    "hypothesis_rows", "id", *texts("id source stage revision body"), *numbers("added revised changed")
)
revision_rows = projection(
    "revision_rows",
    "revision",
    *texts("revision hypothesis statement prediction agent? labels kind parameters polarity decide"),
    *numbers("number threshold created_at since? until?"),
    Column("bound", Double, nullable=False),
)
rule_rows = projection(
    "rule_rows",
    "hypothesis number",
    *texts("hypothesis"),
    *numbers("number"),
    *texts("text"),
    *numbers("adopted_at written_at? withdrawn_at?"),
)
# The findings that SQL cannot tell from the totals: those by rate, and those that were imported as such.
finding_rows = projection("finding_rows", "revision", *texts("revision"))

_JUDGING = "kind parameters:json polarity threshold:int decide bound:float"
VIEWS = {
    "hypotheses": View(
        f"""
        SELECT h.id, r.statement, r.prediction, r.agent, r.labels,
            CASE WHEN h.stage <> 'active' THEN h.stage
                WHEN r.decide = 'count' AND coalesce(t.violated + t.survived, 0) >= r.threshold THEN 'finding'
                WHEN r.decide = 'never' AND t.violated > 0 THEN 'finding'
                WHEN f.revision IS NOT NULL THEN 'finding'
                ELSE 'active' END AS status,
            r.kind, r.parameters, r.polarity, r.threshold, r.decide, r.bound,
            coalesce(CASE WHEN {SUPPORTS} THEN t.violated ELSE t.survived END, 0) AS support,
            coalesce(CASE WHEN {SUPPORTS} THEN t.survived ELSE t.violated END, 0) AS refute,
            r.number AS revision, h.source, TIME(r.since) AS since, TIME(r.until) AS until
        FROM hypothesis_rows h
        JOIN revision_rows r ON r.generation = h.generation AND r.revision = h.revision
        LEFT JOIN finding_rows f ON f.generation = h.generation AND f.revision = h.revision
        LEFT JOIN (
            SELECT revision, CAST(sum(violated) AS bigint) AS violated,
                CAST(sum(survived) AS bigint) AS survived
            FROM tallies WHERE generation = {LIVE} GROUP BY revision
        ) t ON t.revision = h.revision
        WHERE h.generation = {LIVE}""",
        columns=f"id statement prediction agent labels:json status {_JUDGING} support:int refute:int "
        "revision:int source since:time until:time",
        order="id",
    ),
    "revisions": View(
        f"""
        SELECT hypothesis, number AS revision, statement, prediction, agent, labels, kind, parameters,
            polarity, threshold, decide, bound, TIME(created_at) AS created_at, TIME(since) AS since,
            TIME(until) AS until
        FROM revision_rows WHERE generation = {LIVE}""",
        columns=f"hypothesis revision:int statement prediction agent labels:json {_JUDGING} created_at:time "
        "since:time until:time",
        order="hypothesis revision",
    ),
    "rules": View(
        f"""
        SELECT u.hypothesis, u.number, r.agent, u.text,
            CASE WHEN u.withdrawn_at IS NOT NULL THEN 'withdrawn'
                WHEN u.written_at IS NOT NULL THEN 'written' ELSE 'not written' END AS state,
            TIME(u.adopted_at) AS adopted_at, TIME(u.written_at) AS written_at,
            TIME(u.withdrawn_at) AS withdrawn_at
        FROM rule_rows u
        JOIN hypothesis_rows h ON h.generation = u.generation AND h.id = u.hypothesis
        JOIN revision_rows r ON r.generation = h.generation AND r.revision = h.revision
        WHERE u.generation = {LIVE}""",
        columns="hypothesis number:int agent text state adopted_at:time written_at:time withdrawn_at:time",
        order="hypothesis number",
    ),
}


def fold(connection: Connection, generation: int, decision: HypothesisDecision, position: int) -> None:
    found = bulk.lookup(
        connection, hypothesis_rows, generation, [(decision.hypothesis,)], "t.body, t.added, t.revised"
    )
    old, added, revised = None, position, position
    if found:
        old, added, revised = Hypothesis.model_validate_json(found[0][0]), found[0][1], found[0][2]
    new = evolve(old, decision)
    if old is not None:
        evidence.fold_imported(connection, generation, decision, old, new)
    if old is None or old.revisions != new.revisions:
        revised = position
        bulk.upsert(connection, revision_rows, _rows_of_revisions(generation, new), "replace")
    rules = [
        (generation, new.id, number, rule.text, rule.adopted_at, rule.written_at, rule.withdrawn_at)
        for number, rule in enumerate(new.rules, 1)
    ]
    bulk.upsert(connection, rule_rows, rules, "replace")
    row = (generation, new.id, new.source, new.stage, new.current.key, new.model_dump_json())
    bulk.upsert(connection, hypothesis_rows, [(*row, added, revised, position)], "replace")


def _rows_of_revisions(generation: int, hypothesis: Hypothesis) -> list[bulk.Row]:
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
    table = hypothesis_rows
    query = select(table.c.body).where(table.c.generation == generation, table.c.changed >= changed_from)
    return [
        Hypothesis.model_validate_json(body) for body in connection.scalars(query.order_by(table.c.added))
    ]


def hypotheses_starting(connection: Connection, generation: int, prefix: str) -> list[Hypothesis]:
    """The first few whose id starts with `prefix`."""
    table, prefix = hypothesis_rows, storable(prefix)
    query = select(table.c.id, table.c.body).where(table.c.generation == generation, table.c.id >= prefix)
    rows = connection.execute(query.order_by(table.c.id).limit(5))
    return [Hypothesis.model_validate_json(row.body) for row in rows if row.id.startswith(prefix)]


def stored_findings(connection: Connection, generation: int) -> set[str]:
    query = select(finding_rows.c.revision).where(finding_rows.c.generation == generation)
    return set(connection.scalars(query))


def store_findings(connection: Connection, generation: int, revisions: set[str]) -> None:
    connection.execute(delete(finding_rows).where(finding_rows.c.generation == generation))
    bulk.insert(connection, finding_rows, [(generation, revision) for revision in revisions])
