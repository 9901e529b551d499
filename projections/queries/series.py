"""A tool's or a hypothesis's sessions in the order of time, and their labels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import orjson
from sqlalchemy import ColumnElement, Connection, Select, literal, select, tuple_

from ...models.stats.detector import Point
from ...models.stats.moved_labels import Labelled
from ..db import bulk
from ..rates import sample_rows
from ..sessions import session_rows, stretch_rows
from ..tool_rates import tool_sample_rows


class SeriesRow(NamedTuple):
    point: Point
    untimed: bool
    """Its time is a stand-in, so it has no place in the order."""
    is_open: bool


_Rows = Select[*tuple[Any, ...]]


def _rows_of_tool(generation: int, tool: str, agent: str | None) -> _Rows:
    own, sessions = tool_sample_rows.c, session_rows.c
    same = (sessions[name] == own[name] for name in ("generation", "agent", "session"))
    is_open = 1 - select(sessions.ended).where(*same).scalar_subquery()
    rows = select(*own["last_at", "agent", "session", "stretch"], own.trials, own.hits, own.untimed, is_open)
    rows = rows.where(own.tool == tool, own.generation == generation, own.trials > 0)
    return rows.where(own.agent == agent) if agent else rows


def _rows_of_revision(generation: int, revision: str) -> _Rows:
    own, calls = sample_rows.c, tool_sample_rows.c
    same = (calls[name] == own[name] for name in ("generation", "agent", "session", "stretch"))
    untimed = select(calls.untimed).where(*same).order_by(calls.tool).limit(1).scalar_subquery()
    rows = select(*own["ended_at", "agent", "session", "stretch"], own.trials, own.hits, untimed, literal(0))
    return rows.where(own.revision == revision, own.generation == generation)


@dataclass(frozen=True)
class Series:
    name: str
    generation: int
    build: Callable[[], _Rows]
    """Most series need no new search, and building their queries would be most of a listing's work."""

    @classmethod
    def of_tool(cls, generation: int, tool: str, agent: str | None = None) -> Self:
        return cls(f"tool/{tool}", generation, partial(_rows_of_tool, generation, tool, agent))

    @classmethod
    def of_revision(cls, generation: int, revision: str) -> Self:
        return cls(f"revision/{revision}", generation, partial(_rows_of_revision, generation, revision))

    @cached_property
    def rows(self) -> _Rows:
        return self.build()

    @cached_property
    def order(self) -> tuple[ColumnElement[Any], ...]:
        """The time, agent, session and stretch."""
        return tuple(self.rows.selected_columns)[:4]

    def newest_at(self, connection: Connection) -> int:
        at = self.order[0]
        return connection.scalar(self.rows.with_only_columns(at).order_by(at.desc()).limit(1)) or 0

    def between(self, connection: Connection, start: int, stop: int | None = None) -> Iterator[SeriesRow]:
        at = self.order[0]
        query = self.rows.where(at >= start, *([] if stop is None else [at < stop])).order_by(*self.order)
        return _read(connection, query.execution_options(yield_per=5000))

    def around(
        self, connection: Connection, first: Point, before: int, since: int
    ) -> tuple[list[Labelled], list[Labelled]]:
        """So many sessions before a point, and so many from it on."""
        at, key, place = self.order[0], tuple_(*self.order), first[:4]
        earlier = self.rows.where(at <= first.at, key < place).order_by(*(c.desc() for c in self.order))
        later = self.rows.where(at >= first.at, key >= place).order_by(*self.order)
        return self._labelled(connection, earlier.limit(before)), self._labelled(
            connection, later.limit(since)
        )

    def _labelled(self, connection: Connection, query: _Rows) -> list[Labelled]:
        points = [row.point for row in _read(connection, query) if not row.untimed]
        keys: Sequence[bulk.Row] = [point[1:4] for point in points]
        columns = "t.agent, t.session, t.stretch, t.labels"
        labels = {
            row[:3]: row[3] for row in bulk.lookup(connection, stretch_rows, self.generation, keys, columns)
        }
        return [
            Labelled(
                point.hits / point.trials, {**orjson.loads(labels.get(key) or "{}"), "agent": point.agent}
            )
            for key, point in zip(keys, points, strict=True)
        ]


def _read(connection: Connection, query: _Rows) -> Iterator[SeriesRow]:
    for row in connection.execute(query):
        yield SeriesRow(Point._make(row[:6]), bool(row[6]), bool(row[7]))
