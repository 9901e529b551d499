"""Where each session worked."""

from collections import defaultdict
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from ...models.events import ToolCall
from ..events import event_rows
from .history import in_partition

_PAGE = 500


class Place(NamedTuple):
    agent: str
    session: str
    depth: int
    project: str | None
    cwd: str | None
    at: int
    calls: int


def places(connection: Connection, generation: int) -> list[Place]:
    """By its first call. A session with none is left out."""
    table, positions = event_rows, defaultdict[int, list[int]](list)
    sizes: dict[tuple[str, str], int] = {}
    first = (
        select(table.c.part, func.min(table.c.position), table.c.agent, table.c.session, func.count())
        .where(table.c.generation == generation, table.c.type == "tool_call")
        .group_by(table.c.part, table.c.agent, table.c.session)
    )
    for part, position, agent, session, count in connection.execute(first):
        positions[part].append(position)
        sizes[agent, session] = count
    # Not a join, which a planner with no statistics makes a scan for each session.
    queries = (
        select(table.c.body).where(
            *in_partition(generation, part), table.c.position.in_(own[at : at + _PAGE])
        )
        for part, own in positions.items()
        for at in range(0, len(own), _PAGE)
    )
    calls = (ToolCall.model_validate_json(body) for query in queries for body in connection.scalars(query))
    return [
        Place(
            call.agent,
            call.session,
            call.depth,
            call.labels.get("project"),
            call.cwd,
            call.at,
            sizes[call.agent, call.session],
        )
        for call in calls
    ]
