"""The tables as of the newest migration. Analysts read the views, not these.

Every projection row carries its generation, so a rebuild can stand beside the live one.
Times are epoch milliseconds. `part` and `position` are a partition and an offset of the log.
"""

from typing import Any

from sqlalchemy import Column, Double, Index, MetaData, PrimaryKeyConstraint, Table

from .db.columns import merged, numbers, texts

metadata = MetaData()


def projection(name: str, key: str, *columns: Column[Any]) -> Table:
    return Table(
        name,
        metadata,
        *numbers("generation"),
        *columns,
        PrimaryKeyConstraint("generation", *key.split()),
        info={"projection": True},
    )


generations = Table(
    "generations",
    metadata,
    *numbers("generation live partitions"),
    *texts("roles"),
    PrimaryKeyConstraint("generation"),
)

# How far processing has come. The decisions log has the part -1.
checkpoints = projection("checkpoints", "part", *numbers("part position version high_at decided"))
cursors = projection(
    "cursors", "part revision", *numbers("part"), *texts("revision"), *numbers("position? until? goal?")
)
states = projection(
    "states",
    "machine revision agent session",
    *texts("machine revision agent session"),
    *numbers("stamp"),
    *texts("body"),
)

# From the events alone.
events = projection(
    "event_rows",
    "agent id",
    *texts("agent id session type tool? role?"),
    *numbers("part position at previous_at? stretch high_at depth ok?"),
    *texts("body"),
)
# Not led by the generation, or a planner with no statistics may use it to look up ids.
Index("event_rows_in_log_order", events.c.part, events.c.generation, events.c.position)
sessions = projection(
    "session_rows",
    "agent session",
    *texts("agent session"),
    *numbers("part first_at last_at events depth ended"),
)
# The migration limits it to `ended = 0`. Saying so here would load Postgres's dialect for every command.
Index("session_rows_open", sessions.c.part, sessions.c.generation)
tool_totals = projection(
    "tool_totals", "agent tool role", *texts("agent tool role"), *numbers("calls failures unknown")
)
asks = projection(
    "ask_rows",
    "agent event",
    *texts("agent event session"),
    *numbers("at position evidence_calls calls_since_last? since_user_message?"),
    *texts("tools line"),
)
set_aside = projection(
    "set_aside_rows", "key", *texts("key"), *numbers("part position at"), *texts("agent? place reason")
)

# For browsing without a scan. As in the log's index, the generation does not lead these indexes.
Index("session_rows_by_start", *sessions.c["first_at", "generation"])
Index("session_rows_by_agent_and_start", *sessions.c["agent", "first_at", "generation"])
Index("ask_rows_by_time", *asks.c["at", "generation"])
Index("ask_rows_by_agent_and_time", *asks.c["agent", "at", "generation"])
# Where a session's events lie in the log: a row for each stretch costs less than an index of every event.
stretches = projection(
    "stretch_rows",
    "agent session stretch",
    *texts("agent session"),
    *numbers("stretch"),
    *merged("first", numbers("part position")),
    *merged("greatest", numbers("last_position")),
    *merged("first", texts("labels?")),
)
tool_days = projection(
    "tool_days", "day agent tool", *numbers("day"), *texts("agent tool"), *numbers("calls failures unknown")
)
agent_totals = projection(
    "agent_totals",
    "agent",
    *texts("agent"),
    *numbers("sessions events asks blind_asks"),
    *merged("greatest", numbers("last_at")),
)
experiments = projection(
    "experiment_rows",
    "agent event",
    *texts("agent event study step name metric unit direction"),
    *texts("idea? command? status? source? metrics ref? error?"),
    *numbers("at number? kept repeats mismatch"),
    *(Column(name, Double) for name in ("value", "noise", "supplied")),
)
Index("experiment_rows_by_study", experiments.c.study, experiments.c.generation)
Index("set_aside_rows_in_log_order", set_aside.c.part, set_aside.c.generation, set_aside.c.position)

# From the events, for each revision.
evidence = projection(
    "evidence_rows",
    "revision at agent event number",
    *texts("revision"),
    *numbers("at"),
    *texts("agent event"),
    *numbers("number part hindsight"),
    *texts("session verdict detail"),
)
samples = projection(
    "sample_rows",
    "revision agent session stretch",
    *texts("revision agent session"),
    *numbers("stretch part started_at ended_at share trials hits lot"),
)
Index("sample_rows_by_lot", *samples.c["revision", "lot", "generation", "ended_at"])
tallies = projection(
    "tallies", "revision part", *texts("revision"), *numbers("part violated survived skipped hindsight")
)
share_tallies = projection(
    "share_tallies", "revision part share", *texts("revision"), *numbers("part share sessions trials hits")
)

# From the decisions.
decisions = projection("decision_rows", "id", *texts("id type refusal?"), *numbers("position at"))
hypotheses = projection(
    "hypothesis_rows", "id", *texts("id source stage revision body"), *numbers("added revised changed")
)
revisions = projection(
    "revision_rows",
    "revision",
    *texts("revision hypothesis statement prediction agent? labels kind parameters polarity decide"),
    *numbers("number threshold created_at since? until?"),
    Column("bound", Double, nullable=False),
)
rules = projection(
    "rule_rows",
    "hypothesis number",
    *texts("hypothesis"),
    *numbers("number"),
    *texts("text"),
    *numbers("adopted_at written_at? withdrawn_at?"),
)
notices = projection(
    "notice_rows", "id", *texts("id kind agent? hypothesis? text"), *numbers("position at delivered_at?")
)
reflections = projection("reflection_rows", "agent", *texts("agent body"))
reflection_records = projection(
    "reflection_record_rows", "agent id", *texts("agent id day outcome reason notice?"), *numbers("at")
)
Index("reflection_record_rows_by_time", *reflection_records.c["at", "generation"])

# Not projections: losing these loses no result.
bookmarks = Table("bookmarks", metadata, *texts("host path body"), PrimaryKeyConstraint("host", "path"))
workers = Table("workers", metadata, *texts("id partitions"), *numbers("seen_at"), PrimaryKeyConstraint("id"))

# Not a projection, and not in the log: a replay leaves it alone.
tokens = Table(
    "tokens",
    metadata,
    *texts("id digest name? scopes agent?"),
    *numbers("created_at expires_at? revoked_at?"),
    PrimaryKeyConstraint("id"),
)


def projections() -> list[Table]:
    return [table for table in metadata.tables.values() if table.info.get("projection")]
