"""Runs the detector over the stored series, from where the last search left off.

A series is settled up to an hour before its newest session. The detector's state there is kept, so a search
reads only that last hour. If anything changes further back, the totals show it, and the search starts over.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Connection, func, select

from ...models.sessions import PAUSE_MS
from ...models.stats.detector import FEWEST_SESSIONS, Change, Detector, Point, threshold_for
from ...models.stats.rates import Shares
from ..db import bulk
from ..hypothesis_store import hypothesis_rows
from ..tool_rates import detector_rows
from . import facts
from .series import Series, SeriesRow

MOST_TOOLS = 256
_UNSETTLED_MS = 2 * PAUSE_MS  # An idle session ends one pause after its last event.
_CHEAP_SESSIONS = 500
_GROWTH = 100
"""With more unsettled sessions than are cheap, a search waits for them to grow by one part in so many."""


class Counts(NamedTuple):
    """Of a whole series. While they stay the same, so do its changes."""

    trials: int
    hits: int
    ended_sessions: int


@dataclass(frozen=True)
class Search:
    settled: Detector
    settled_to: int = 0
    settled_counts: tuple[int, int] = (0, 0)
    counts: Counts | None = None
    unsettled_sessions: int = 0
    unsettled_trials: int = 0
    changes: tuple[Change, ...] = ()

    def will_do_for(self, counts: Counts) -> bool:
        if self.counts is None or self.unsettled_sessions <= _CHEAP_SESSIONS:
            return counts == self.counts
        return (
            abs(counts.trials - self.counts.trials) * _GROWTH < self.unsettled_trials
            and abs(counts.ended_sessions - self.counts.ended_sessions) * _GROWTH < self.unsettled_sessions
        )


@cache
def _encoding() -> TypeAdapter[Search]:
    return TypeAdapter(Search)


@dataclass
class Detection:
    connection: Connection
    generation: int
    exact: bool = False
    """Even a very busy series is searched to its last session."""
    searched: dict[str, Search] = field(default_factory=dict[str, Search])
    """The searches that went further than those stored."""

    def of_tools(self, agent: str | None = None) -> dict[str, Sequence[Change]]:
        """Among all agents' calls, or one's. Only the former are kept."""
        snapshot = self.connection, self.generation
        tools = facts.tools(*snapshot, agent)[:MOST_TOOLS]
        ended = sum(each["sessions"] - each["open_sessions"] for each in facts.agents(*snapshot))
        watched = {
            each["tool"]: (
                Series.of_tool(self.generation, each["tool"], agent),
                Counts(each["calls"] - each["unknown"], each["failures"], ended),
            )
            for each in tools
        }
        return self._changes(watched, threshold_for(len(tools)), keep=agent is None)

    def of_revisions(self, shares: Mapping[str, Shares]) -> dict[str, Sequence[Change]]:
        watched = {
            revision: (Series.of_revision(self.generation, revision), Counts(s.trials, s.hits, s.sessions))
            for revision, s in shares.items()
            if len(s.histogram) > 1
        }
        count = select(func.count()).where(hypothesis_rows.c.generation == self.generation)
        return self._changes(watched, threshold_for(self.connection.scalar(count) or 0)) if watched else {}

    def _changes(
        self, watched: Mapping[str, tuple[Series, Counts]], threshold: int, *, keep: bool = True
    ) -> dict[str, Sequence[Change]]:
        watched = {name: each for name, each in watched.items() if _may_change(each[1])}
        stored = self._stored([series.name for series, _ in watched.values()] if keep else [])
        found: dict[str, Sequence[Change]] = {}
        for name, (series, counts) in watched.items():
            search = stored.get(series.name)
            if search is None or search.settled.threshold != threshold:
                search = Search(Detector(threshold))
            if search.counts != counts and (self.exact or not search.will_do_for(counts)):
                search = self._search(series, search, counts)
                if keep:
                    self.searched[series.name] = search
            found[name] = search.changes
        return found

    def _stored(self, names: Sequence[str]) -> dict[str, Search]:
        keys = [(name,) for name in names]
        rows = bulk.lookup(self.connection, detector_rows, self.generation, keys, "t.series, t.body")
        return {name: _encoding().validate_json(body) for name, body in rows}

    def _search(self, series: Series, last: Search, counts: Counts) -> Search:
        settled_to = max(0, series.newest_at(self.connection) - _UNSETTLED_MS)
        if last.settled_to and (
            settled_to < last.settled_to
            or _without(counts, series.between(self.connection, last.settled_to)) != last.settled_counts
        ):
            last = Search(Detector(last.settled.threshold))
        settled = last.settled.after(_points(series.between(self.connection, last.settled_to, settled_to)))
        rest = list(series.between(self.connection, settled_to))
        changes = settled.after(_points(row for row in rest if not row.is_open)).changes()
        earlier = _without(counts, rest)
        return Search(
            settled, settled_to, earlier, counts, len(rest), counts.trials - earlier[0], tuple(changes)
        )


def _may_change(counts: Counts) -> bool:
    return 0 < counts.hits < counts.trials and counts.ended_sessions > FEWEST_SESSIONS


def _points(rows: Iterable[SeriesRow]) -> Iterator[Point]:
    return (row.point for row in rows if not row.untimed)


def _without(counts: Counts, rows: Iterable[SeriesRow]) -> tuple[int, int]:
    trials, hits = counts.trials, counts.hits
    for row in rows:
        trials, hits = trials - row.point.trials, hits - row.point.hits
    return trials, hits


def store(connection: Connection, generation: int, searched: Mapping[str, Search]) -> None:
    """An older search may replace a newer one, as each is right for its own counts."""
    rows = [(generation, name, _encoding().dump_json(searched[name]).decode()) for name in sorted(searched)]
    bulk.upsert(connection, detector_rows, rows, "replace")
