"""The sessions that have a score, with what each did."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import orjson
from sqlalchemy import ColumnElement, Connection, FromClause, func, select

from ...models.score_habits import Tally
from ..rates import sample_rows
from ..sessions import session_rows, stretch_rows
from ..tool_rates import tool_sample_rows
from ..trials import score_rows
from .facts import same_session, scope

MOST_SESSIONS = 10_000


@dataclass
class Scored:
    score: float
    labels: dict[str, str]
    """Those of its first call, and its agent."""
    tools: dict[str, Tally] = field(default_factory=dict[str, Tally])
    rates: dict[str, Tally] = field(default_factory=dict[str, Tally])
    """By hypothesis."""


def has_scores(connection: Connection, generation: int) -> bool:
    return (
        connection.scalar(select(score_rows.c.score).where(*scope(score_rows, generation)).limit(1))
        is not None
    )


def scored_sessions(
    connection: Connection, generation: int, revisions: Mapping[str, str], agent: str | None, since: int
) -> list[Scored]:
    """The latest of them. `revisions` gives each one's hypothesis."""
    own = (
        select(score_rows)
        .join(session_rows, same_session(score_rows, session_rows))
        .where(*scope(score_rows, generation, agent), session_rows.c.last_at >= since)
        .order_by(session_rows.c.last_at.desc(), score_rows.c.agent, score_rows.c.session)
        .limit(MOST_SESSIONS)
        .subquery()
    )
    key = own.c.agent, own.c.session
    found = {
        (row.agent, row.session): Scored(row.score, {"agent": row.agent})
        for row in connection.execute(select(own).order_by(*key))
    }

    def tallies(
        table: FromClause, subject: str, *only: ColumnElement[bool]
    ) -> list[tuple[Scored, str, Tally]]:
        query = select(*key, table.c[subject], func.sum(table.c.trials), func.sum(table.c.hits))
        query = query.join_from(own, table, same_session(own, table)).where(*only)
        rows = connection.execute(query.group_by(*key, table.c[subject]))
        return [(found[row[0], row[1]], row[2], Tally(int(row[3]), int(row[4]))) for row in rows]

    for session, tool, tally in tallies(tool_sample_rows, "tool"):
        session.tools[tool] = tally
    for session, revision, tally in tallies(sample_rows, "revision", sample_rows.c.revision.in_(revisions)):
        session.rates[revisions[revision]] = tally
    labelled = (
        select(*key, stretch_rows.c.labels)
        .join_from(own, stretch_rows, same_session(own, stretch_rows))
        .where(stretch_rows.c.labels.is_not(None))
        .order_by(stretch_rows.c.stretch.desc())
    )
    for name, session, labels in connection.execute(labelled):
        found[name, session].labels = {**orjson.loads(labels), "agent": name}
    return list(found.values())
