"""Every failed call, with its cause, and each day's count of each cause."""

from collections import Counter

from sqlalchemy import Connection, Index

from ..models.discovery.causes import cause_of
from ..models.events import ToolCall
from ..models.text.times import DAY
from .changes import Changes
from .db import bulk
from .db.columns import numbers, texts
from .db.views import LIVE, View
from .tables import projection

failure_rows = projection(
    "failure_rows", "agent event", *texts("agent event session tool cause error?"), *numbers("at")
)
Index("failure_rows_by_cause", *failure_rows.c["cause", "generation", "at"])
cause_days = projection(
    "cause_days", "day tool cause agent", *numbers("day"), *texts("tool cause agent"), *numbers("failures")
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
        SELECT agent, tool, cause, count(*) AS failures, count(DISTINCT session) AS sessions,
            TIME(first_at) AS first_seen, TIME(last_at) AS last_seen
        FROM (
            SELECT agent, session, tool, cause, min(at) OVER same AS first_at, max(at) OVER same AS last_at
            FROM failure_rows WHERE generation = {LIVE} WINDOW same AS (PARTITION BY agent, tool, cause)
        ) f GROUP BY agent, tool, cause, first_at, last_at""",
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
