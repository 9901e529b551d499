"""Reads of the facts. Each takes the generation, which the caller reads in the same snapshot."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import orjson
from sqlalchemy import ColumnElement, Connection, FromClause, Row, Table, func, select, text

from ...models.events import Event, SessionStart, stored_event
from ...models.hypotheses.hypothesis import Terms
from .. import tables
from ..ask_readouts import ask_rows
from ..db import bulk
from ..events import event_rows, set_aside_rows, tool_totals
from ..evidence import evidence_rows
from ..notices import notice_rows
from ..sessions import agent_totals, session_rows, stretch_rows
from ..stored_events import IS_KEPT
from .history import in_partition


def scope(table: Table, generation: int, agent: str | None = None) -> list[ColumnElement[bool]]:
    return [table.c.generation == generation, *([] if agent is None else [table.c.agent == agent])]


def same_session(first: FromClause, second: FromClause) -> ColumnElement[bool]:
    generation, agent, session = (
        first.c[name] == second.c[name] for name in ("generation", "agent", "session")
    )
    return generation & agent & session


def evidence(
    connection: Connection,
    generation: int,
    revision: str,
    last: int | None = None,
    agent: str | None = None,
    *,
    violations_first: bool = False,
) -> list[Row[*tuple[Any, ...]]]:
    """Oldest first. With `last`, only the newest so many. `violations_first` counts violations as newest."""
    table = evidence_rows
    order = [table.c.at, table.c.agent, table.c.event, table.c.number]
    query = select(table).where(
        *scope(table, generation, agent), table.c.revision == revision, table.c.verdict != "skipped"
    )
    if violations_first:
        query = query.order_by((table.c.verdict == "violated").desc())
    return list(connection.execute(query.order_by(*(column.desc() for column in order)).limit(last)))[::-1]


def skips(connection: Connection, generation: int, revision: str, agent: str | None) -> list[tuple[str, int]]:
    """The details of what a revision could not judge, each with its count."""
    table = evidence_rows
    query = select(table.c.detail, func.count()).where(
        *scope(table, generation, agent), table.c.revision == revision, table.c.verdict == "skipped"
    )
    return [(detail, count) for detail, count in connection.execute(query.group_by(table.c.detail))]


def violations_since(
    connection: Connection, generation: int, revision: str, since: int, agent: str, sessions: Collection[str]
) -> list[Row[*tuple[Any, ...]]]:
    """Oldest first."""
    table = evidence_rows
    query = select(table).where(
        *scope(table, generation, agent),
        *(table.c.revision == revision, table.c.at >= since, table.c.verdict == "violated"),
        table.c.session.in_(sorted(sessions)),
    )
    return list(connection.execute(query.order_by(table.c.at, table.c.event, table.c.number)))


def first_compactions(
    connection: Connection, generation: int, agent: str | None
) -> dict[tuple[str, str], int]:
    """By agent and session."""
    table = event_rows
    query = select(table.c.agent, table.c.session, func.min(table.c.at)).where(
        *scope(table, generation, agent), text(IS_KEPT), table.c.type == "compaction"
    )
    rows = connection.execute(query.group_by(table.c.agent, table.c.session))
    return {(name, session): at for name, session, at in rows}


def events(
    connection: Connection, generation: int, keys: Sequence[tuple[str, str]]
) -> dict[tuple[str, str], Event]:
    rows = bulk.lookup(connection, event_rows, generation, keys, "t.agent, t.id, t.body")
    return {(agent, event_id): stored_event(body) for agent, event_id, body in rows}


def session_starts(connection: Connection, generation: int, agent: str | None) -> list[SessionStart]:
    table = event_rows
    query = select(table.c.body).where(
        *scope(table, generation, agent), text(IS_KEPT), table.c.type == "session_start"
    )
    return [SessionStart.model_validate_json(body) for body in connection.scalars(query)]


def tools(connection: Connection, generation: int, agent: str | None = None) -> list[dict[str, Any]]:
    table = tool_totals
    calls = func.sum(table.c.calls)
    query = select(table.c.tool, calls, func.sum(table.c.failures), func.sum(table.c.unknown))
    rows = connection.execute(
        query.where(*scope(table, generation, agent))
        .group_by(table.c.tool)
        .order_by(calls.desc(), table.c.tool)
    )
    return [
        {"tool": tool, "calls": int(made), "failures": int(failures), "unknown": int(unknown)}
        for tool, made, failures, unknown in rows
    ]


def calls_by_role(connection: Connection, generation: int) -> dict[str, dict[str, int]]:
    """For each agent."""
    table = tool_totals
    query = select(table.c.agent, table.c.role, func.sum(table.c.calls)).where(*scope(table, generation))
    agents: dict[str, dict[str, int]] = {}
    for agent, role, calls in connection.execute(query.group_by(table.c.agent, table.c.role)):
        agents.setdefault(agent, {})[role] = int(calls)
    return agents


def tools_with_no_role(connection: Connection, generation: int) -> list[str]:
    """The most used first."""
    table = tool_totals
    query = (
        select(table.c.tool)
        .where(*scope(table, generation), table.c.role == "unknown")
        .group_by(table.c.tool)
    )
    return list(connection.scalars(query.order_by(func.sum(table.c.calls).desc(), table.c.tool)))


def asks(
    connection: Connection, generation: int, agent: str | None = None
) -> Iterator[Row[*tuple[Any, ...]]]:
    table = ask_rows
    query = select(table).where(*scope(table, generation, agent))
    return iter(connection.execute(query.order_by(table.c.at, table.c.agent, table.c.position)))


def set_aside(
    connection: Connection, generation: int, agent: str | None = None
) -> list[Row[*tuple[Any, ...]]]:
    table = set_aside_rows
    query = select(table).where(*scope(table, generation, agent))
    return list(connection.execute(query.order_by(table.c.at, table.c.part, table.c.position)))


def set_aside_between(
    connection: Connection, generation: int, part: int, start: int, stop: int
) -> list[tuple[str, str]]:
    """The place and reason of each record that was set aside at these offsets."""
    table = set_aside_rows
    between = table.c.part == part, table.c.position >= start, table.c.position < stop
    query = select(table.c.place, table.c.reason).where(*scope(table, generation), *between)
    return [(place, reason) for place, reason in connection.execute(query.order_by(table.c.position))]


def count_set_aside(connection: Connection, generation: int) -> int:
    return connection.execute(select(func.count()).where(*scope(set_aside_rows, generation))).scalar_one()


def notices(connection: Connection, generation: int, agent: str | None = None) -> list[Row[*tuple[Any, ...]]]:
    table = notice_rows
    return list(
        connection.execute(select(table).where(*scope(table, generation, agent)).order_by(table.c.position))
    )


def waiting_notices(
    connection: Connection, generation: int, agent: str | None
) -> list[Row[*tuple[Any, ...]]]:
    """The undelivered ones of an agent or, with None, of the reviewers. Oldest first."""
    table = notice_rows
    waiting = table.c.agent == agent, table.c.delivered_at.is_(None)
    query = select(table).where(*scope(table, generation), *waiting)
    return list(connection.execute(query.order_by(table.c.position)))


def agents(connection: Connection, generation: int) -> list[dict[str, Any]]:
    table, sessions, points = agent_totals, session_rows, tables.checkpoints
    parts = select(points.c.part).where(*scope(points, generation))
    unended = select(sessions.c.agent, func.count()).where(
        sessions.c.part.in_(parts.scalar_subquery()),
        *scope(sessions, generation),
        text("ended = 0"),  # A literal, to match the partial index.
    )
    still_open = {row[0]: row[1] for row in connection.execute(unended.group_by(sessions.c.agent))}
    return [
        {
            "agent": row.agent,
            "events": row.events,
            "sessions": row.sessions,
            "open_sessions": still_open.get(row.agent, 0),
            "last_event_at": row.last_at,
        }
        for row in connection.execute(select(table).where(*scope(table, generation)).order_by(table.c.agent))
    ]


def subagent_sessions(connection: Connection, generation: int) -> int:
    deep = select(func.count()).where(*scope(session_rows, generation), session_rows.c.depth > 0)
    return connection.scalar(deep) or 0


def owners(connection: Connection, generation: int, sessions: Sequence[str]) -> list[tuple[str, str]]:
    """The agents under which these sessions are stored, each with its session."""
    table = session_rows
    query = select(table.c.agent, table.c.session).where(*scope(table, generation))
    return [
        (agent, session)
        for start in range(0, len(sessions), 5000)
        for agent, session in connection.execute(
            query.where(table.c.session.in_(sessions[start : start + 5000]))
        )
    ]


def sessions_in_scope(connection: Connection, generation: int, terms: Terms) -> Mapping[str, int]:
    """Its agents' sessions: `all`, those with events `since` its start, and the `main` ones of these."""
    table = session_rows
    since = table.c.last_at >= (terms.since or 0)
    main = since & (table.c.depth == 0) if terms.main_session_only else since
    counts = func.count(), func.count().filter(since), func.count().filter(main)
    row = connection.execute(select(*counts).where(*scope(table, generation, terms.agent))).one()
    return dict(zip(("all", "since", "main"), row, strict=True))


def types_between(
    connection: Connection, generation: int, part: int, start: int, stop: int
) -> dict[str, int]:
    """How many events of each type were accepted at these offsets."""
    table = event_rows
    between = *in_partition(generation, part), table.c.position >= start, table.c.position < stop
    query = select(table.c.type, func.count()).where(*between).group_by(table.c.type)
    return {row[0]: row[1] for row in connection.execute(query)}


def harnesses(connection: Connection, generation: int, agent: str | None) -> set[str]:
    """The `harness` labels of a few sessions of this agent, or of each of the first hundred agents."""
    table, totals = stretch_rows, tool_totals
    names = connection.scalars(
        select(totals.c.agent).where(*scope(totals, generation, agent)).distinct().limit(100)
    ).all()
    found = (
        labels
        for name in names
        for labels in connection.scalars(
            select(table.c.labels)
            .where(*scope(table, generation, name), table.c.labels.is_not(None))
            .order_by(table.c.session, table.c.stretch)
            .limit(20)
        )
    )
    return {harness for labels in found if (harness := orjson.loads(labels).get("harness"))}
