"""The first tables."""

from typing import TYPE_CHECKING

from alembic import op
from sqlalchemy import Column, Double, PrimaryKeyConstraint, text

if TYPE_CHECKING:
    from ...db.columns import numbers, texts
else:  # Alembic loads this file by its path, outside the package.
    from probanda.projections.db.columns import numbers, texts

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "generations",
        *numbers("generation live partitions"),
        *texts("roles"),
        PrimaryKeyConstraint("generation"),
    )
    op.create_table(
        "checkpoints",
        *numbers("generation part position version high_at decided"),
        PrimaryKeyConstraint("generation", "part"),
    )
    op.create_table(
        "cursors",
        *numbers("generation part"),
        *texts("revision"),
        *numbers("position? until? goal?"),
        PrimaryKeyConstraint("generation", "part", "revision"),
    )
    op.create_table(
        "states",
        *numbers("generation"),
        *texts("machine revision agent session"),
        *numbers("stamp"),
        *texts("body"),
        PrimaryKeyConstraint("generation", "machine", "revision", "agent", "session"),
    )
    op.create_table(
        "event_rows",
        *numbers("generation"),
        *texts("agent id session type tool? role?"),
        *numbers("part position at previous_at? stretch high_at depth ok?"),
        *texts("body"),
        PrimaryKeyConstraint("generation", "agent", "id"),
    )
    op.create_table(
        "session_rows",
        *numbers("generation"),
        *texts("agent session"),
        *numbers("part first_at last_at events depth ended"),
        PrimaryKeyConstraint("generation", "agent", "session"),
    )
    op.create_table(
        "tool_totals",
        *numbers("generation"),
        *texts("agent tool role"),
        *numbers("calls failures unknown"),
        PrimaryKeyConstraint("generation", "agent", "tool", "role"),
    )
    op.create_table(
        "ask_rows",
        *numbers("generation"),
        *texts("agent event session"),
        *numbers("at position evidence_calls calls_since_last? since_user_message?"),
        *texts("tools line"),
        PrimaryKeyConstraint("generation", "agent", "event"),
    )
    op.create_table(
        "set_aside_rows",
        *numbers("generation"),
        *texts("key"),
        *numbers("part position at"),
        *texts("agent? place reason"),
        PrimaryKeyConstraint("generation", "key"),
    )
    op.create_table(
        "stretch_rows",
        *numbers("generation"),
        *texts("agent session"),
        *numbers("stretch part position last_position"),
        *texts("labels?"),
        PrimaryKeyConstraint("generation", "agent", "session", "stretch"),
    )
    op.create_table(
        "tool_days",
        *numbers("generation day"),
        *texts("agent tool"),
        *numbers("calls failures unknown"),
        PrimaryKeyConstraint("generation", "day", "agent", "tool"),
    )
    op.create_table(
        "agent_totals",
        *numbers("generation"),
        *texts("agent"),
        *numbers("sessions events asks blind_asks last_at"),
        PrimaryKeyConstraint("generation", "agent"),
    )
    op.create_table(
        "experiment_rows",
        *numbers("generation"),
        *texts(
            "agent event study step name metric unit direction idea? command? status? source? "
            "metrics ref? error?"
        ),
        *numbers("at number? kept repeats mismatch"),
        Column("value", Double, nullable=True),
        Column("noise", Double, nullable=True),
        Column("supplied", Double, nullable=True),
        PrimaryKeyConstraint("generation", "agent", "event"),
    )
    op.create_table(
        "evidence_rows",
        *numbers("generation"),
        *texts("revision"),
        *numbers("at"),
        *texts("agent event"),
        *numbers("number part hindsight"),
        *texts("session verdict detail"),
        PrimaryKeyConstraint("generation", "revision", "at", "agent", "event", "number"),
    )
    op.create_table(
        "sample_rows",
        *numbers("generation"),
        *texts("revision agent session"),
        *numbers("stretch part started_at ended_at share trials hits lot"),
        PrimaryKeyConstraint("generation", "revision", "agent", "session", "stretch"),
    )
    op.create_table(
        "tallies",
        *numbers("generation"),
        *texts("revision"),
        *numbers("part violated survived skipped hindsight"),
        PrimaryKeyConstraint("generation", "revision", "part"),
    )
    op.create_table(
        "share_tallies",
        *numbers("generation"),
        *texts("revision"),
        *numbers("part share sessions trials hits"),
        PrimaryKeyConstraint("generation", "revision", "part", "share"),
    )
    op.create_table(
        "decision_rows",
        *numbers("generation"),
        *texts("id type refusal?"),
        *numbers("position at"),
        PrimaryKeyConstraint("generation", "id"),
    )
    op.create_table(
        "hypothesis_rows",
        *numbers("generation"),
        *texts("id source stage revision body"),
        *numbers("added revised changed"),
        PrimaryKeyConstraint("generation", "id"),
    )
    op.create_table(
        "revision_rows",
        *numbers("generation"),
        *texts("revision hypothesis statement prediction agent? labels kind parameters polarity decide"),
        *numbers("number threshold created_at since? until?"),
        Column("bound", Double, nullable=False),
        PrimaryKeyConstraint("generation", "revision"),
    )
    op.create_table(
        "rule_rows",
        *numbers("generation"),
        *texts("hypothesis"),
        *numbers("number"),
        *texts("text"),
        *numbers("adopted_at written_at? withdrawn_at?"),
        PrimaryKeyConstraint("generation", "hypothesis", "number"),
    )
    op.create_table(
        "notice_rows",
        *numbers("generation"),
        *texts("id kind agent? hypothesis? text"),
        *numbers("position at delivered_at?"),
        PrimaryKeyConstraint("generation", "id"),
    )
    op.create_table(
        "reflection_rows",
        *numbers("generation"),
        *texts("agent body"),
        PrimaryKeyConstraint("generation", "agent"),
    )
    op.create_table(
        "reflection_record_rows",
        *numbers("generation"),
        *texts("agent id day outcome reason notice?"),
        *numbers("at"),
        PrimaryKeyConstraint("generation", "agent", "id"),
    )
    op.create_table("bookmarks", *texts("host path body"), PrimaryKeyConstraint("host", "path"))
    op.create_table("workers", *texts("id partitions"), *numbers("seen_at"), PrimaryKeyConstraint("id"))
    op.create_table(
        "tokens",
        *texts("id digest name? scopes agent?"),
        *numbers("created_at expires_at? revoked_at?"),
        PrimaryKeyConstraint("id"),
    )
    op.create_index("event_rows_in_log_order", "event_rows", ["part", "generation", "position"])
    op.create_index("session_rows_by_agent_and_start", "session_rows", ["agent", "first_at", "generation"])
    op.create_index("session_rows_by_start", "session_rows", ["first_at", "generation"])
    op.create_index(
        "session_rows_open",
        "session_rows",
        ["part", "generation"],
        postgresql_where=text("ended = 0"),
        sqlite_where=text("ended = 0"),
    )
    op.create_index("ask_rows_by_agent_and_time", "ask_rows", ["agent", "at", "generation"])
    op.create_index("ask_rows_by_time", "ask_rows", ["at", "generation"])
    op.create_index("set_aside_rows_in_log_order", "set_aside_rows", ["part", "generation", "position"])
    op.create_index("experiment_rows_by_study", "experiment_rows", ["study", "generation"])
    op.create_index("sample_rows_by_lot", "sample_rows", ["revision", "lot", "generation", "ended_at"])
    op.create_index("reflection_record_rows_by_time", "reflection_record_rows", ["at", "generation"])
