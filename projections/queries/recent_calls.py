"""The newest calls in a scope."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import orjson
from sqlalchemy import ColumnElement, Connection, func, select

from ...models.events import ToolCall, stored_event
from ..db.generations import Generation
from ..events import event_rows, tool_totals
from . import history


@dataclass(frozen=True)
class Scope:
    agent: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict[str, str])
    since: int | None = None


def _within(scope: Scope) -> list[ColumnElement[bool]]:
    """Labels are sought in the stored text, which is quick. Whoever decodes it checks them again."""
    table = event_rows
    pairs = (orjson.dumps({name: value}).decode()[1:-1] for name, value in scope.labels.items())
    return [
        table.c.type == "tool_call",
        table.c.at >= (scope.since or 0),
        *([] if scope.agent is None else [table.c.agent == scope.agent]),
        *(table.c.shared_fields.contains(pair, autoescape=True) for pair in pairs),
    ]


def start_of_newest(connection: Connection, generation: int, scope: Scope, most: int) -> int | None:
    """The time of the oldest of the newest `most` calls. None if the scope has no more than that."""
    total = select(func.sum(tool_totals.c.calls)).where(tool_totals.c.generation == generation)
    if (connection.scalar(total) or 0) <= most:
        return None
    times = select(event_rows.c.at).where(event_rows.c.generation == generation, *_within(scope))
    last_two = connection.scalars(times.order_by(event_rows.c.at.desc()).offset(most - 1).limit(2)).all()
    return last_two[0] if len(last_two) == 2 else None


def calls_in(connection: Connection, generation: Generation, scope: Scope) -> Iterator[ToolCall]:
    """Each agent's in log order."""
    agents = None if scope.agent is None else {scope.agent}
    for part in sorted(history.partitions_of(connection, generation, agents)):
        here = history.in_partition(generation.number, part)
        stop = (connection.scalar(select(func.max(event_rows.c.position)).where(*here)) or 0) + 1
        start = history.first_position_since(connection, generation.number, part, scope.since or 0, stop)
        query = select(event_rows.c.body).where(*here, event_rows.c.position >= start, *_within(scope))
        with connection.execute(
            query.order_by(event_rows.c.position).execution_options(yield_per=5000)
        ) as rows:
            for (body,) in rows:
                event = stored_event(body)
                if isinstance(event, ToolCall) and event.labels.items() >= scope.labels.items():
                    yield event
