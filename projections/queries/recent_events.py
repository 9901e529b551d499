"""Agents' recent events, found without reading their older ones."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from sqlalchemy import Connection, func, select

from ...models.engine.observer import act_of
from ...models.events import stored_event
from ...models.sessions import Seen
from ..db import generations
from ..events import event_rows
from ..sessions import session_rows
from . import history


def is_known(connection: Connection, generation: int, agent: str) -> bool:
    table = session_rows
    query = select(table.c.session).where(table.c.generation == generation, table.c.agent == agent)
    return connection.scalar(query.limit(1)) is not None


def events_since(
    connection: Connection, agents: Iterable[str], since: int, partition_of: Callable[[str], int]
) -> Iterator[Seen]:
    """In log order. Each partition is read once, from its first event that is recent enough."""
    generation, table = generations.live(connection), event_rows
    by_part: defaultdict[int, list[str]] = defaultdict(list)
    for agent in agents:
        by_part[partition_of(agent)].append(agent)
    for part, wanted in by_part.items():
        here = table.c.part == part, table.c.generation == generation.number
        stop = (connection.scalar(select(func.max(table.c.position)).where(*here)) or 0) + 1
        start = history.first_position_since(connection, generation.number, part, since, stop)
        query = select(table.c.at, table.c.body).where(
            *here, table.c.position >= start, table.c.at >= since, table.c.agent.in_(wanted)
        )
        for at, body in connection.execute(
            query.order_by(table.c.position).execution_options(yield_per=5000)
        ):
            event = stored_event(body)
            yield Seen(event, at, act_of(event, generation.roles))
