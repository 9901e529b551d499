"""The sessions whose times only stand in. Nothing may place them before or after a moment."""

from sqlalchemy import ColumnElement, Connection, Table, func, select

from ..tool_rates import tool_sample_rows


def untimed_sessions(connection: Connection, generation: int) -> set[tuple[str, str]]:
    own = tool_sample_rows.c
    query = select(own.agent, own.session).where(own.generation == generation, own.untimed == 1).distinct()
    return {(agent, session) for agent, session in connection.execute(query)}


def is_timed(table: Table) -> ColumnElement[bool]:
    """For a table with a row for each stretch of a session."""
    own = tool_sample_rows.c
    same = (own[name] == table.c[name] for name in ("generation", "agent", "session", "stretch"))
    return select(func.coalesce(func.max(own.untimed), 0)).where(*same).scalar_subquery() == 0
