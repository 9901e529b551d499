"""The tokens of every request to a model."""

from typing import NamedTuple

import orjson
from sqlalchemy import ColumnElement, Connection, func, literal, select

from ..models.events import Usage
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
