"""The verdicts that differ between two generations. The database groups them, and they come in pages."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, case, func, or_, select

from ...models.hypotheses.replay_diff import Move, Moves, Verdicts, Where
from ...models.text.json_object import Json
from ...models.text.times import format_time
from ..db import bulk
from ..db.checkpoints import DECISIONS
from ..events import event_rows
from ..evidence import evidence_rows

_PAGE = 2000
_table = evidence_rows


class Pair(NamedTuple):
    old: int
    new: int


def places(
    connection: Connection, generation: int, events: Iterable[tuple[str, str]]
) -> dict[tuple[str, str], tuple[int, int]]:
    """The partition and offset of those that the generation holds."""
    rows = bulk.lookup(connection, event_rows, generation, list(events), "t.agent, t.id, t.part, t.position")
    return {(agent, event): (part, position) for agent, event, part, position in rows}


def moves_of(connection: Connection, pair: Pair, revision: str, ends: Mapping[int, int], since: int) -> Moves:
    """The new generation has read up to `ends`. What the old one has read since is left out."""
    counts = [
        func.sum(case(((_table.c.generation == generation) & (_table.c.verdict == verdict), 1), else_=0))
        for generation in pair
        for verdict in Verdicts._fields
    ]
    query = (
        select(_table.c.agent, _table.c.event, func.min(_table.c.at), *counts)
        .where(_table.c.generation.in_(pair), _table.c.revision == revision, _table.c.part != DECISIONS)
        .where(_table.c.at >= since)
        .group_by(_table.c.agent, _table.c.event)  # Not by time, which other rules may correct.
        .having(or_(counts[0] != counts[2], counts[1] != counts[3]))
    )
    moves = Moves()
    for rows in connection.execute(query.execution_options(yield_per=_PAGE)).partitions():
        page: list[tuple[Any, ...]] = [tuple(row) for row in rows]
        events = {(row[0], row[1]) for row in page}
        held = places(connection, pair.new, events)
        others = places(connection, pair.old, events - held.keys())
        newer = {event for event, (part, position) in others.items() if position >= ends.get(part, 0)}
        for agent, event, at, *found in page:
            if (agent, event) not in newer:
                before, after = Verdicts(*found[:2]), Verdicts(*found[2:])
                # An event that has left the log must not live on as an example.
                moves.add(Where(at, agent, event), before, after, as_example=(agent, event) in held)
    return moves


def examples_of(connection: Connection, pair: Pair, revision: str, moves: Moves) -> list[Json]:
    return [
        _example(connection, pair, revision, move, where)
        for move, earliest in moves.earliest.items()
        for where in earliest
    ]


def _example(connection: Connection, pair: Pair, revision: str, move: Move, where: Where) -> Json:
    example: Json = {"at": format_time(where.at), "agent": where.agent, "event": where.event, "session": None}
    for side, generation, verdict in zip(Move._fields, pair, move, strict=True):
        example[side] = None
        if verdict is None:
            continue
        query = select(_table.c.session, _table.c.detail).where(
            *(_table.c.generation == generation, _table.c.revision == revision, _table.c.at >= where.at),
            *(_table.c.agent == where.agent, _table.c.event == where.event, _table.c.verdict == verdict),
        )
        # A worker may have taken the old piece back by now.
        row = connection.execute(query.order_by(*_table.primary_key).limit(1)).first()
        detail: Json = orjson.loads(row.detail) if row else {}
        example[side] = {"verdict": verdict, "summary": detail.get("summary")}
        example |= {name: detail[name] for name in ("transcript", "line") if name in detail}
        example["session"] = row.session if row else example["session"]
    return example
