"""Agents' recent events, found without reading their older ones."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from sqlalchemy import Connection, func, select

from ..models.events import stored_event
from ..models.observing import act_of
from ..models.sessions import Seen
from . import generations, history, tables


def is_known(connection: Connection, generation: int, agent: str) -> bool:
    table = tables.sessions
    query = select(table.c.session).where(table.c.generation == generation, table.c.agent == agent)
    return connection.scalar(query.limit(1)) is not None


def events_since(connection: Connection, agents: Collection[str], since: int) -> Iterator[Seen]:
    """In log order. Each partition is read once, from its first event that is recent enough."""
    generation, table = generations.live(connection), tables.events
    for part, active in _active(connection, generation.number, agents, since).items():
        here = table.c.part == part, table.c.generation == generation.number
        stop = (connection.scalar(select(func.max(table.c.position)).where(*here)) or 0) + 1
        start = history.first_position_since(connection, generation.number, part, since, stop)
        # The `|| ''` keeps the planner off the index of ids, which would read all of an agent's events.
        query = select(table.c.at, table.c.body).where(
            *here, table.c.position >= start, table.c.at >= since, (table.c.agent + "").in_(active)
        )
        for at, body in connection.execute(
            query.order_by(table.c.position).execution_options(yield_per=5000)
        ):
            event = stored_event(body)
            yield Seen(event, at, act_of(event, generation.roles))


def _active(
    connection: Connection, generation: int, agents: Collection[str], since: int
) -> dict[int, list[str]]:
    table = tables.sessions
    query = select(table.c.part, table.c.agent).where(
        table.c.generation == generation, table.c.agent.in_(sorted(agents)), table.c.last_at >= since
    )
    by_part: defaultdict[int, list[str]] = defaultdict(list)
    for part, agent in connection.execute(query.distinct()):
        by_part[part].append(agent)
    return by_part
