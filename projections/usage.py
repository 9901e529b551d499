"""The tokens of every request to a model."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import orjson
from sqlalchemy import ColumnElement, Connection, func, literal, select

from ..models.events import Usage
from ..models.text.digests import fingerprint
from ..models.text.times import DAY
from .changes import Changes
from .db import bulk
from .db.columns import merged, numbers, texts
from .db.views import LIVE, View
from .tables import projection

MICRODOLLARS = 10**6
"""In a dollar. Costs are kept as integers, so that their sums do not depend on their order."""
_COUNTS = "input output cache_read cache_write"
_UNSTATED = -1

# `body` holds the labels.
usage_rows = projection(
    "usage_rows",
    "agent request",
    *texts("agent request"),
    *merged("first", [*texts("session body"), *numbers("at depth")]),
    *merged("greatest", numbers(f"{_COUNTS} microdollars")),
)

VIEWS = {
    "usage": View(
        f"""
        SELECT agent, session, request, TIME(at) AS at, depth, input, output, cache_read, cache_write,
            CAST(nullif(microdollars, {_UNSTATED}) AS double precision) / {MICRODOLLARS} AS cost_usd,
            FIELD(harness) AS harness, FIELD(model) AS model, FIELD(project) AS project,
            FIELD(team) AS team
        FROM usage_rows WHERE generation = {LIVE}""",
        columns="agent session request at:time depth:int input:int output:int cache_read:int cache_write:int "
        "cost_usd:float harness model project team",
        order="at agent request",
    )
}


class Total(NamedTuple):
    """Of the requests that have one group and one set of labels."""

    group: str | int
    labels: dict[str, str]
    input: int
    output: int
    cache_read: int
    cache_write: int
    microdollars: int | None
    """None for requests whose log states no cost."""


def write(connection: Connection, generation: int, changes: Changes) -> None:
    """Events that share a request count once: under the first one's session, with their largest values."""
    rows: dict[tuple[str, str], tuple[bulk.Row, list[int]]] = {}
    for seen in changes.observed.seen:
        if seen.type == "usage" and isinstance(event := seen.event, Usage):
            cost = _UNSTATED if event.cost_usd is None else round(event.cost_usd * MICRODOLLARS)
            amounts = [event.input, event.output, event.cache_read, event.cache_write, cost]
            labels = orjson.dumps(event.labels, option=orjson.OPT_SORT_KEYS).decode()
            about = event.session, labels, event.at, event.depth
            _, largest = rows.setdefault((event.agent, event.request or event.id), (about, amounts))
            largest[:] = map(max, largest, amounts)
    whole = [(generation, *key, *about, *amounts) for key, (about, amounts) in rows.items()]
    bulk.upsert(connection, usage_rows, whole, "add")


def sum_up(connection: Connection, generation: int, requests: Collection[tuple[str, str]]) -> None:
    """Replaces these requests by one row for each session, day and set of labels. Every total stays."""
    columns = ", ".join(f"t.{column.name}" for column in usage_rows.c[1:])
    found = bulk.lookup(connection, usage_rows, generation, list(requests), columns)
    groups: defaultdict[tuple[str, str], list[bulk.Row]] = defaultdict(list)
    for row in found:
        agent, _, session, labels, at, depth, *_, cost = row
        alike = orjson.dumps((session, labels, at // DAY, depth, cost == _UNSTATED))
        groups[agent, f"expired:{fingerprint(alike)}"].append(row)
    for row in bulk.lookup(connection, usage_rows, generation, list(groups), columns):
        groups[row[:2]].append(row)
    sums: list[bulk.Row] = []
    for key, rows in groups.items():
        _, _, (session, *_), (labels, *_), times, (depth, *_), *amounts = zip(*rows, strict=True)
        *counts, cost = map(sum, amounts)
        sums.append((generation, *key, session, labels, min(times), depth, *counts, max(cost, _UNSTATED)))
    bulk.delete(connection, usage_rows, generation, [row[:2] for row in found])
    bulk.upsert(connection, usage_rows, sums, "replace")


def totals(
    connection: Connection,
    generation: int,
    by: str | None,
    agent: str | None = None,
    since: int | None = None,
) -> list[Total]:
    """`by` is agent, session, depth or day. For any other, `group` is empty."""
    table = usage_rows
    groups: dict[str | None, ColumnElement[object]] = {
        name: table.c[name] for name in ("agent", "session", "depth")
    }
    groups["day"] = table.c.at - table.c.at % DAY
    rows = select(
        groups.get(by, literal("")).label("part"), (table.c.microdollars != _UNSTATED).label("stated"), table
    ).where(table.c.generation == generation, table.c.at >= (since or 0))
    each = (rows if agent is None else rows.where(table.c.agent == agent)).subquery()
    keys = each.c.part, each.c.body, each.c.stated
    sums = (func.sum(each.c[name]) for name in (*_COUNTS.split(), "microdollars"))
    found: list[Total] = []
    for row in connection.execute(select(*keys, *sums).group_by(*keys)):
        fresh, output, read, written, cost = map(int, row[len(keys) :])
        labels = orjson.loads(row.body)
        found.append(Total(row.part, labels, fresh, output, read, written, cost if row.stated else None))
    return found
