"""The calls, each tool's totals, and the records that were set aside."""

from collections import Counter, defaultdict

from sqlalchemy import (
    Connection,
    Index,
)

from ..models.text.times import DAY
from .changes import Changes
from .db import bulk
from .db.columns import numbers, texts
from .db.views import LIVE, View
from .stored_events import WITH_FIELDS
from .stored_events import event_rows as event_rows
from .tables import projection

set_aside_rows = projection(
    "set_aside_rows", "key", *texts("key"), *numbers("part position at"), *texts("agent? place reason")
)
Index(
    "set_aside_rows_in_log_order",
    set_aside_rows.c.part,
    set_aside_rows.c.generation,
    set_aside_rows.c.position,
)
tool_totals = projection(
    "tool_totals", "agent tool role", *texts("agent tool role"), *numbers("calls failures unknown")
)
tool_days = projection(
    "tool_days", "day agent tool", *numbers("day"), *texts("agent tool"), *numbers("calls failures unknown")
)

VIEWS = {
    "tool_calls": View(
        f"""
        SELECT agent, session, id AS event, TIME(at) AS at, depth, tool, role, ok,
            coalesce(FIELD(args.file_path), FIELD(args.path)) AS path, FIELD(args.command) AS command,
            FIELD(error) AS error, CAST(FIELD(duration_ms) AS double precision) AS duration_ms,
            FIELD(labels.harness) AS harness, FIELD(labels.model) AS model, FIELD(labels.project) AS project,
            FIELD(labels.team) AS team, FIELD(labels) AS labels, FIELD(key) AS key, FLAG(untimed) AS untimed
        FROM {WITH_FIELDS} WHERE generation = {LIVE} AND type = 'tool_call'""",
        columns="agent session event at:time depth:int tool role ok:int path command error duration_ms:float "
        "harness model project team labels:json key untimed:int",
        order="at agent event",
    ),
    "daily_tools": View(
        f"""
        SELECT TIME(day) AS day, agent, tool, calls, failures, unknown
        FROM tool_days WHERE generation = {LIVE}""",
        columns="day:time agent tool calls:int failures:int unknown:int",
        order="day agent tool",
    ),
}


def write(connection: Connection, generation: int, changes: Changes) -> None:
    _write_tool_totals(connection, generation, changes)
    set_aside = [
        (generation, r.key, changes.part, r.offset, r.at, r.agent, r.place, r.reason)
        for r in changes.set_aside
    ]
    bulk.upsert(connection, set_aside_rows, set_aside, "keep")


def _write_tool_totals(connection: Connection, generation: int, changes: Changes) -> None:
    placed = changes.observed.seen
    calls = Counter([(s.session[0], s.tool, s.act.role, s.at // DAY, s.ok) for s in placed if s.tool])
    by_role: defaultdict[bulk.Row, list[int]] = defaultdict(lambda: [0, 0, 0])
    by_day: defaultdict[bulk.Row, list[int]] = defaultdict(lambda: [0, 0, 0])
    for (agent, tool, role, day, ok), count in calls.items():
        for total in (by_role[agent, tool, role], by_day[day * DAY, agent, tool]):
            total[0] += count  # Calls, failures and unknown outcomes, as in both tables.
            if not ok:
                total[2 if ok is None else 1] += count
    for table, totals in ((tool_totals, by_role), (tool_days, by_day)):
        bulk.upsert(connection, table, [(generation, *key, *total) for key, total in totals.items()], "add")
