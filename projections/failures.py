"""Every failed call, with its cause, and each day's count of each cause."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, Index

from ..models.discovery.causes import cause_of
from ..models.events import ToolCall
from ..models.text.times import DAY
from .changes import Changes
from .db import bulk
from .db.columns import merged, numbers, texts
from .db.views import LIVE, View
from .tables import projection

failure_rows = projection(
    "failure_rows", "agent event", *texts("agent event session tool cause error?"), *numbers("at")
)
Index("failure_rows_by_cause", *failure_rows.c["cause", "generation", "at"])
cause_days = projection(
    "cause_days", "day tool cause agent", *numbers("day"), *texts("tool cause agent"), *numbers("failures")
)
expired_failures = projection(
    "expired_failures",
    "agent session tool cause",
    *numbers("failures"),
    *merged("least", numbers("first_at")),
    *merged("greatest", numbers("last_at")),
    *texts("agent session tool cause"),
)

VIEWS = {
    "failures": View(
        f"""
        SELECT agent, session, event, TIME(at) AS at, tool, cause, error
        FROM failure_rows WHERE generation = {LIVE}""",
        columns="agent session event at:time tool cause error",
        order="at agent event",
    ),
    "failure_causes": View(
        f"""
        SELECT agent, tool, cause, failures, sessions, TIME(first_at) AS first_seen,
            TIME(last_at) AS last_seen
        FROM (
            SELECT agent, tool, cause, CAST(sum(failures) AS bigint) AS failures,
                count(DISTINCT session) AS sessions, min(first_at) AS first_at, max(last_at) AS last_at
            FROM (
                SELECT agent, session, tool, cause, 1 AS failures, at AS first_at, at AS last_at
                FROM failure_rows WHERE generation = {LIVE}
                UNION ALL
                SELECT agent, session, tool, cause, failures, first_at, last_at
                FROM expired_failures WHERE generation = {LIVE}
            ) f GROUP BY agent, tool, cause
        ) g""",
        columns="agent tool cause failures:int sessions:int first_seen:time last_seen:time",
        order="agent tool cause",
    ),
}


def write(connection: Connection, generation: int, changes: Changes) -> None:
    rows = [
        (
            generation,
            call.agent,
            call.id,
            call.session,
            call.tool,
            cause_of(call.error or ""),
            call.error,
            seen.at,
        )
        for seen in changes.observed.seen
        if seen.ok is False and isinstance(call := seen.event, ToolCall)
    ]
    bulk.insert(connection, failure_rows, rows)
    days = Counter((at - at % DAY, tool, cause, agent) for _, agent, _, _, tool, cause, _, at in rows)
    bulk.upsert(connection, cause_days, [(generation, *key, count) for key, count in days.items()], "add")


def sum_up(connection: Connection, generation: int, calls: Sequence[tuple[str, str]]) -> None:
    """Replaces the rows of these calls by each session's count of each cause."""
    times: defaultdict[bulk.Row, list[int]] = defaultdict(list)
    columns = "t.agent, t.session, t.tool, t.cause, t.at"
    for row in bulk.lookup(connection, failure_rows, generation, calls, columns):
        times[row[:-1]].append(row[-1])
    rows = [(generation, len(own), min(own), max(own), *key) for key, own in times.items()]
    bulk.upsert(connection, expired_failures, rows, "add")
    bulk.delete(connection, failure_rows, generation, calls)
