"""Turns what a step produced on one partition into rows."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import orjson
from sqlalchemy import ColumnElement, Connection, Table, case, delete, func, insert, select

from ..models.engine.admission import Logged, SetAside
from ..models.engine.cursors import Cursor
from ..models.engine.judge import VERDICTS, Judged
from ..models.engine.observer import Observed
from ..models.engine.states import StateKey
from ..models.hypotheses.hypothesis import Revision
from ..models.sessions import Seen
from ..models.stats.rates import share_of
from . import experiment_log, tables
from . import totals as browsing_totals
from .db import bulk

_FLAGS = {None: None, False: 0, True: 1}


class PartitionWriter:
    def __init__(self, connection: Connection, generation: int, part: int) -> None:
        self._connection = connection
        self._generation = generation
        self._part = part

    def events(self, fresh: Sequence[Logged], placed: Sequence[Seen], high_at: int) -> None:
        generation, part = self._generation, self._part
        rows: list[bulk.Row] = []
        for logged, seen in zip(fresh, placed, strict=True):
            if seen.at > high_at:
                high_at = seen.at
            rows.append((
                generation, *logged.key, logged.session[1], seen.type, seen.tool, seen.tool and seen.act.role,
                part, logged.offset, seen.at, seen.previous_at, seen.stretch, high_at,
                seen.depth, _FLAGS[seen.ok], logged.body,
            ))  # fmt: skip
        bulk.insert(self._connection, tables.events, rows)
        experiment_log.write(
            self._connection, generation, [s.event for s in placed if s.type == "experiment"]
        )

    def observed(self, observed: Observed, fresh: Sequence[Logged]) -> None:
        generation = self._generation
        sessions = [
            (generation, *key, self._part, c.first_at, c.last_at, c.events, c.depth, int(c.ended))
            for key, c in observed.sessions.items()
            if c.events
        ]
        bulk.upsert(self._connection, tables.sessions, sessions, "replace")
        positions = {logged.key: logged.offset for logged in fresh} if observed.asks else {}
        asks = [
            (
                *(generation, seen.event.agent, seen.event.id, seen.event.session),
                *(seen.at, positions[seen.event.agent, seen.event.id]),
                *(readout.evidence_calls, readout.calls_since_last, readout.since_user_message),
                *(orjson.dumps(readout.tools).decode(), readout.line),
            )
            for seen, readout in observed.asks
        ]
        bulk.insert(self._connection, tables.asks, asks)
        browsing_totals.record(self._connection, generation, self._part, fresh, observed)

    def set_aside(self, records: Iterable[SetAside]) -> None:
        rows = [
            (self._generation, r.key, self._part, r.offset, r.at, r.agent, r.place, r.reason) for r in records
        ]
        bulk.upsert(self._connection, tables.set_aside, rows, "keep")

    def judged(self, results: Sequence[tuple[Revision, Judged]]) -> None:
        self._evidence(results)
        self._samples(results)

    def _evidence(self, results: Sequence[tuple[Revision, Judged]]) -> None:
        rows: list[bulk.Row] = []
        tallies: list[bulk.Row] = []
        for revision, judged in results:
            key, counts, hindsights = revision.key, dict.fromkeys(VERDICTS, 0), 0
            for seen, number, verdict, detail in judged.evidence:
                hindsight = int(seen.at < revision.created_at and verdict != "skipped")
                counts[verdict] += 1
                hindsights += hindsight
                event, facts = seen.event, orjson.dumps(detail, default=str).decode()
                where = self._generation, key, seen.at, event.agent, event.id, number, self._part
                rows.append((*where, hindsight, event.session, verdict, facts))
            if judged.evidence:
                tallies.append((self._generation, key, self._part, *counts.values(), hindsights))
        bulk.insert(self._connection, tables.evidence, rows)
        bulk.upsert(self._connection, tables.tallies, tallies, "add")

    def _samples(self, results: Sequence[tuple[Revision, Judged]]) -> None:
        latest: dict[bulk.Row, bulk.Row | None] = {}
        sums: defaultdict[bulk.Row, list[int]] = defaultdict(lambda: [0, 0, 0])
        for revision, judged in results:
            for agent, session, sample, sign in judged.samples:
                key = self._generation, revision.key, agent, session, sample.stretch
                share = share_of(sample.hits, sample.trials)
                row = (
                    *key,
                    self._part,
                    sample.started_at,
                    sample.ended_at,
                    share,
                    sample.trials,
                    sample.hits,
                    browsing_totals.lot_of(agent, session, sample.stretch),
                )
                latest[key] = row if sign > 0 else None
                total = sums[self._generation, revision.key, self._part, share]
                for index, amount in enumerate((1, sample.trials, sample.hits)):
                    total[index] += sign * amount
        for key in (key for key, row in latest.items() if row is None):
            match = (column == value for column, value in zip(tables.samples.primary_key, key, strict=True))
            self._connection.execute(delete(tables.samples).where(*match))
        bulk.upsert(self._connection, tables.samples, [row for row in latest.values() if row], "replace")
        bulk.upsert(
            self._connection, tables.share_tallies, [(*key, *total) for key, total in sums.items()], "add"
        )

    def states(self, changed: Mapping[StateKey, bytes], stamp: int) -> None:
        rows = [(self._generation, *key, stamp, body.decode()) for key, body in changed.items()]
        bulk.upsert(self._connection, tables.states, rows, "replace")

    def cursors(self, changed: Mapping[str, Cursor]) -> None:
        rows = [
            (self._generation, self._part, revision, cursor.position, cursor.until, cursor.goal)
            for revision, cursor in changed.items()
        ]
        bulk.upsert(self._connection, tables.cursors, rows, "replace")

    def retract(self, revision: str, until: int) -> None:
        """Takes back what was counted past a revision's end before this partition heard of that end."""
        evidence, samples = tables.evidence, tables.samples
        counts = [func.sum(case((evidence.c.verdict == verdict, 1), else_=0)) for verdict in VERDICTS]
        for rows, at, tally, sums in (
            (evidence, evidence.c.at, tables.tallies, [*counts, func.sum(evidence.c.hindsight)]),
            (
                samples,
                samples.c.ended_at,
                tables.share_tallies,
                [func.count(), func.sum(samples.c.trials), func.sum(samples.c.hits)],
            ),
        ):
            if self._connection.execute(delete(rows).where(*self._own(rows, revision), at >= until)).rowcount:
                key = [rows.c[column.name] for column in tally.primary_key]
                recount = select(*key, *sums).where(*self._own(rows, revision)).group_by(*key)
                self._connection.execute(delete(tally).where(*self._own(tally, revision)))
                self._connection.execute(insert(tally).from_select(list(tally.c), recount))

    def _own(self, table: Table, revision: str) -> list[ColumnElement[bool]]:
        return [
            table.c.generation == self._generation,
            table.c.revision == revision,
            table.c.part == self._part,
        ]
