"""Each change to a file or key, and the collisions among them.

A partition stores only its own changes and they are matched when read, so their order of arrival is moot.
"""

from sqlalchemy import Connection, Index

from ..models.edits import COLLISION_WINDOW_MS, edits_of, parent_of
from ..models.events import ToolCall
from .changes import Changes
from .db import bulk
from .db.columns import numbers, texts
from .db.views import LIVE, View
from .tables import projection

edit_rows = projection(
    "edit_rows",
    "identity at agent event",
    *texts("identity"),
    *numbers("at"),
    *texts("agent event session tool kind target project?"),
    *numbers("depth"),
)
Index("edit_rows_by_time", *edit_rows.c["at", "generation"])
parent_rows = projection("parent_rows", "agent session", *texts("agent session parent"))
Index("parent_rows_by_parent", *parent_rows.c["parent", "agent", "generation"])

_MAX_DEPTH = 32
_OF_EACH_SIDE = ("agent", "session", "event", "tool", "at", "depth")


def _main_session(side: str, generation: int | str) -> str:
    """Null for a subagent whose line is not known all the way up, which could be anybody's.

    Each step is a subquery, as Postgres, while it has no statistics, would scan all sessions for a join.
    """
    return f"""(
        WITH RECURSIVE up(session, steps) AS (
            SELECT e.{side}session, 0
            UNION ALL
            SELECT (SELECT parent FROM parent_rows p
                WHERE p.generation = {generation} AND p.agent = e.{side}agent AND p.session = up.session
            ), steps + 1 FROM up WHERE up.session IS NOT NULL AND steps < {_MAX_DEPTH})
        SELECT CASE WHEN steps >= e.{side}depth THEN session END
        FROM up WHERE session IS NOT NULL ORDER BY steps DESC LIMIT 1)"""


def _session_time(column: str, side: str, generation: int | str) -> str:
    return f"""(SELECT {column} FROM session_rows s
        WHERE s.generation = {generation} AND s.agent = m.{side}agent AND s.session = m.{side}session)"""


def collisions_sql(generation: int | str, window_ms: int, since: int = 0, until: int = 2**62) -> str:
    """Each change is set against the one just before it, so a hot file costs one sort, and no pairing."""
    earlier = ", ".join(f"lag({name}) OVER same AS earlier_{name}" for name in _OF_EACH_SIDE)
    return f"""
        SELECT m.*, at - earlier_at AS gap_ms,
            CASE WHEN {_session_time("first_at", "", generation)}
                <= {_session_time("last_at", "earlier_", generation)} THEN 1 ELSE 0 END AS concurrent
        FROM (
            SELECT e.*, {_main_session("", generation)} AS main,
                {_main_session("earlier_", generation)} AS earlier_main
            FROM (
                SELECT identity, kind, target, project, {", ".join(_OF_EACH_SIDE)}, {earlier}
                FROM edit_rows WHERE generation = {generation} AND at >= {since - window_ms} AND at < {until}
                WINDOW same AS (PARTITION BY identity ORDER BY at, agent, event)
            ) e
            WHERE at >= {since} AND at - earlier_at <= {window_ms}
                AND (agent <> earlier_agent OR session <> earlier_session)
        ) m
        WHERE main <> earlier_main
            OR (agent <> earlier_agent AND session = main AND earlier_session = earlier_main)"""


VIEWS = {
    "collisions": View(
        f"""
        SELECT kind, target, project, agent, session, event, tool, TIME(at) AS at, earlier_agent,
            earlier_session, earlier_event, earlier_tool, TIME(earlier_at) AS earlier_at, gap_ms, concurrent
        FROM ({collisions_sql(LIVE, COLLISION_WINDOW_MS)}) c""",
        columns="kind target project agent session event tool at:time earlier_agent earlier_session "
        "earlier_event earlier_tool earlier_at:time gap_ms:int concurrent:int",
        order="at agent event kind target",
    )
}


def write(connection: Connection, generation: int, changes: Changes) -> None:
    edits: list[bulk.Row] = []
    parents: dict[tuple[str, str], str] = {}
    for seen in changes.observed.seen:
        event = seen.event
        if (
            (seen.depth or event.parent_session)
            and seen.session not in parents
            and (parent := parent_of(event))
        ):
            parents[seen.session] = parent
        if seen.ok and isinstance(event, ToolCall) and (seen.act.changes or event.key):
            call = seen.at, event.agent, event.id, event.session, event.tool
            edits += [
                (
                    generation,
                    each.identity,
                    *call,
                    each.kind,
                    each.target,
                    event.labels.get("project"),
                    seen.depth,
                )
                for each in edits_of(event, seen.act)
            ]
    bulk.insert(connection, edit_rows, edits)
    bulk.upsert(connection, parent_rows, [(generation, *key, each) for key, each in parents.items()], "keep")
