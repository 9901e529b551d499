"""Each session's totals and each day's causes of failure, filled from the rows that are stored."""

from typing import TYPE_CHECKING

from alembic import op
from sqlalchemy import PrimaryKeyConstraint

if TYPE_CHECKING:
    from ...db.columns import numbers, texts
else:  # Alembic loads this file by its path, outside the package.
    from probanda.projections.db.columns import numbers, texts

revision = "0014"
down_revision = "0013"

# One pass over each table and no join, as a planner may have no statistics.
_SESSION_TOTALS = """
    INSERT INTO session_totals
    SELECT generation, agent, session, max(first_at), max(last_at), max(labels), max(untimed),
        sum(calls), sum(failures), sum(tokens), sum(violations), sum(own_violations)
    FROM (
        SELECT generation, agent, session, first_at, last_at, CAST(NULL AS text) AS labels, 0 AS untimed,
            0 AS calls, 0 AS failures, 0 AS tokens, 0 AS violations, 0 AS own_violations
        FROM session_rows
        UNION ALL
        SELECT generation, agent, session, NULL, NULL,
            first_value(labels) OVER (PARTITION BY generation, agent, session ORDER BY stretch),
            0, 0, 0, 0, 0, 0
        FROM stretch_rows WHERE labels IS NOT NULL
        UNION ALL
        SELECT generation, agent, session, NULL, NULL, NULL,
            max(CASE WHEN body LIKE '%"untimed"_true%' THEN 1 ELSE 0 END),
            count(*), count(*) FILTER (WHERE ok = 0), 0, 0, 0
        FROM event_rows WHERE type = 'tool_call' GROUP BY generation, agent, session
        UNION ALL
        SELECT generation, agent, session, NULL, NULL, NULL, 0, 0, 0,
            sum(input + output + cache_read + cache_write), 0, 0
        FROM usage_rows GROUP BY generation, agent, session
        UNION ALL
        SELECT generation, agent, session, NULL, NULL, NULL, 0, 0, 0, 0, count(*),
            count(*) FILTER (WHERE revision IN (SELECT revision FROM revision_rows WHERE agent IS NOT NULL))
        FROM evidence_rows
        WHERE verdict = 'violated' AND part >= 0 AND revision IN (SELECT revision FROM revision_rows)
        GROUP BY generation, agent, session
    ) parts GROUP BY generation, agent, session"""
_CAUSE_DAYS = """
    INSERT INTO cause_days
    SELECT generation, at / 86400000 * 86400000, tool, cause, agent, count(*)
    FROM failure_rows GROUP BY 1, 2, 3, 4, 5"""


def upgrade() -> None:
    op.create_table(
        "session_totals",
        *numbers("generation"),
        *texts("agent session"),
        *numbers("first_at? last_at?"),
        *texts("labels?"),
        *numbers("untimed calls failures tokens violations own_violations"),
        PrimaryKeyConstraint("generation", "agent", "session"),
    )
    op.create_table(
        "cause_days",
        *numbers("generation day"),
        *texts("tool cause agent"),
        *numbers("failures"),
        PrimaryKeyConstraint("generation", "day", "tool", "cause", "agent"),
    )
    op.execute(_SESSION_TOTALS)
    op.execute(_CAUSE_DAYS)
    op.create_index("session_totals_by_start", "session_totals", ["first_at", "generation"])
    op.create_index("failure_rows_by_cause", "failure_rows", ["cause", "generation", "at"])
    op.create_index("parent_rows_by_parent", "parent_rows", ["parent", "agent", "generation"])
    op.drop_index("session_rows_by_start")
    op.drop_index("session_rows_by_agent_and_start")
