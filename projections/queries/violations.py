"""The violations of hypotheses: the rules that they broke, and the calls that they were found at."""

from collections import defaultdict
from collections.abc import Iterable

import orjson
from sqlalchemy import ColumnElement, Connection, func, select

from ...models.discovery.costs import Charge
from ...models.events import ToolCall, stored_event
from ...models.hypotheses.hypothesis import Hypothesis
from ..db import bulk
from ..events import event_rows
from ..evidence import evidence_rows
from .history import in_partition

_NEIGHBOURS = 40  # The calls of a batch are logged together.


def _violations_of(generation: int, revision: str) -> tuple[ColumnElement[bool], ...]:
    table = evidence_rows
    return table.c.generation == generation, table.c.revision == revision, table.c.verdict == "violated"


def broken_rules(
    connection: Connection, generation: int, hypotheses: Iterable[Hypothesis], since: int, until: int
) -> defaultdict[str, list[tuple[str, int]]]:
    """For each agent, the rules that it broke, and how often. None is broken before it was adopted."""
    table = evidence_rows
    broken: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)
    for each in hypotheses:
        if each.standing_rules:
            text, start = each.standing_rules[-1].text, max(since, each.standing_rules[-1].adopted_at)
        elif each.rule_line:
            text, start = each.rule_line.text or each.terms.statement, since
        else:
            continue
        query = select(table.c.agent, func.count()).where(
            *_violations_of(generation, each.current.key), table.c.at.between(start, until)
        )
        for agent, times in connection.execute(query.group_by(table.c.agent)):
            broken[agent].append((text, times))
    return broken


def violating_calls(
    connection: Connection, generation: int, revision: str, agent: str | None, most: int
) -> list[Charge]:
    """Those of the newest violations, each once."""
    table = evidence_rows
    query = select(table.c.agent, table.c.event).where(*_violations_of(generation, revision))
    query = query if agent is None else query.where(table.c.agent == agent)
    newest = query.order_by(table.c.at.desc(), table.c.agent, table.c.event).limit(most)
    keys = list({(name, event) for name, event in connection.execute(newest)})
    rows = bulk.lookup(connection, event_rows, generation, keys, "t.part, t.position, t.body")
    return [
        Charge(
            call.agent,
            call.batch,
            _batch_size(connection, generation, part, position, call.batch) if call.batch else 1,
            None if call.ok is None else call.duration_ms,
        )
        for part, position, body in list(rows)
        if isinstance(call := stored_event(body), ToolCall)
    ]


def _batch_size(connection: Connection, generation: int, part: int, position: int, batch: str) -> int:
    query = select(func.count()).where(
        *in_partition(generation, part),
        event_rows.c.position.between(position - _NEIGHBOURS, position + _NEIGHBOURS),
        event_rows.c.rest.contains(orjson.dumps({"batch": batch}).decode()[1:-1], autoescape=True),
    )
    return connection.scalar(query) or 1
