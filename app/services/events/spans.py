"""Keeps live spans in the database until those above them have come, at whichever server.

A piece is stored before its trace is read, so of two servers at least one sees both. It is removed only
after its events are in the log. So a crash or a race may publish an event twice, and the repeat is dropped.
"""

import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable

from ....models import limits
from ....models.events import Event
from ....models.text.digests import fingerprint
from ....models.text.times import HOUR, MINUTE
from ....projections.db import waiting_spans
from ....projections.db.waiting_spans import Piece, Summary
from ....sources.otel.harvest import Harvest, Waiting
from ....sources.otel.links import Link, SpanKey
from ...wiring import Probanda
from .publish import Publication

Problems = list[tuple[str, str]]
"""The place and reason of each event that was set aside."""

_LONGEST_WAIT_MS = HOUR
_KEPT_WHEN_DONE_MS = 15 * MINUTE  # For a request that is sent again, and for stragglers.
_TRACES_AT_ONCE = 200


class _Run:
    """The stored pieces of one trace."""

    def __init__(self, pieces: list[Piece], now: int) -> None:
        self.pieces, self._harvest = pieces, Harvest(None, now)
        for piece in pieces:
            self._harvest.resume(Waiting.model_validate_json(piece.body))
        self.conversations = {piece.conversation for piece in pieces if piece.conversation}
        self.began = min((event.at for event, _ in self._harvest.calls), default=0)
        self.ended = max((link.ended for link in self._harvest.lineage), default=0)
        self.ready: list[Event] = []
        self.has_moved = False

    def take(self, waiting_since: int | None) -> None:
        before = len(self._harvest.calls)
        self.ready = self._harvest.take(waiting_since)
        self.has_moved = len(self._harvest.calls) < before

    def remainder(self) -> list[Piece]:
        """Under a new id: a server that read the same pieces must not remove this one."""
        rest = self._harvest.waiting(0)
        pieces = _pieces(rest.links, rest.calls, self.pieces[-1].received_at)
        return [piece._replace(id=uuid.uuid4().hex) for piece in pieces]


def receive(app: Probanda, harvest: Harvest) -> Problems:
    """Once it returns, each event is in the log or waits in the database."""
    problems = _publish(app, [event for event, span in harvest.calls if span is None])
    of_spans = ((event, span) for event, span in harvest.calls if span)
    if not (pieces := _pieces(harvest.lineage, of_spans, app.now())):
        return problems
    with app.pipeline.database.write() as connection:
        waiting_spans.add(connection, pieces)
    traces = {piece.trace for piece in pieces}
    if not app.config.server.span_wait_ms:
        return problems + _release(app, traces, None)
    with app.pipeline.database.read() as connection:
        traces = waiting_spans.worth_reading(connection, traces)
    return problems + _release(app, traces, 0)


def sweep(app: Probanda) -> None:
    """Places what has waited long enough, as well as it can, and keeps the table within its limits."""
    now, wait = app.now(), app.config.server.span_wait_ms
    with app.pipeline.database.read() as connection:
        traces = waiting_spans.summaries(connection)
    too_much = _past_the_limit(traces)
    quiet, overdue, done = list[str](), list[str](), list[str]()
    for each in traces:
        silence = now - each.received_at
        if each.waiting_since is None:
            if each.trace in too_much or silence >= max(wait, _KEPT_WHEN_DONE_MS):
                done.append(each.trace)
        elif each.trace in too_much or silence >= wait:
            quiet.append(each.trace)
        elif now - each.waiting_since >= _LONGEST_WAIT_MS:
            overdue.append(each.trace)
    # In a trace that goes on, a subagent that has just begun can still be waited for.
    for due, waiting_since in ((quiet, None), (overdue, now - _LONGEST_WAIT_MS // 2)):
        for start in range(0, len(due), _TRACES_AT_ONCE):
            _release(app, due[start : start + _TRACES_AT_ONCE], waiting_since)
    if forgotten := too_much.union(done):
        with app.pipeline.database.write() as connection:
            waiting_spans.forget(connection, forgotten, now)


def _past_the_limit(traces: list[Summary]) -> set[str]:
    """Those in which nothing waits go first."""
    found = {each.trace for each in traces if each.size > limits.MAX_WAITING_TRACE_BYTES}
    others = [each for each in traces if each.trace not in found]
    excess = sum(each.size for each in others) - limits.MAX_WAITING_SPAN_BYTES
    for each in sorted(others, key=lambda each: each.waiting_since is not None):
        if excess <= 0:
            break
        found.add(each.trace)
        excess -= each.size
    return found


def _release(app: Probanda, traces: Collection[str], waiting_since: int | None) -> Problems:
    runs = _read(app, traces)
    for run in runs:
        run.take(waiting_since)
    for run in (earlier := _cut_short_before(app, runs)):
        run.take(None)
    runs = [run for run in (*earlier, *runs) if run.has_moved]
    problems = _publish(app, [event for run in runs for event in run.ready])
    if runs:
        with app.pipeline.database.write() as connection:
            waiting_spans.remove(connection, (piece for run in runs for piece in run.pieces))
            waiting_spans.add(connection, (piece for run in runs for piece in run.remainder()))
    return problems


def _cut_short_before(app: Probanda, runs: list[_Run]) -> list[_Run]:
    """Earlier runs of a conversation that still wait, as after a crash. Their calls may back a claim."""
    claimed_at = {
        conversation: run.began
        for run in sorted(runs, key=lambda run: run.began)
        if any(event.type == "claim" for event in run.ready)
        for conversation in run.conversations
    }
    if not claimed_at:
        return []
    with app.pipeline.database.read() as connection:
        others = waiting_spans.waiting_in(connection, claimed_at) - {run.pieces[0].trace for run in runs}
    return [
        run
        for run in _read(app, others)
        if any(run.ended <= claimed_at.get(each, -1) for each in run.conversations)
    ]


def _read(app: Probanda, traces: Collection[str]) -> list[_Run]:
    by_trace = defaultdict[str, list[Piece]](list)
    if traces:
        with app.pipeline.database.read() as connection:
            for piece in waiting_spans.pieces_of(connection, traces):
                by_trace[piece.trace].append(piece)
    return [_Run(pieces, app.now()) for pieces in by_trace.values()]


def _publish(app: Probanda, events: list[Event]) -> Problems:
    if not events:
        return []
    publication = Publication(app)
    publication.send(sorted(events, key=lambda event: event.at))
    return publication.finish(end_idle_sessions=False).problems


def _pieces(links: Iterable[Link], events: Iterable[tuple[Event, SpanKey]], now: int) -> list[Piece]:
    by_trace = defaultdict[str, Waiting](lambda: Waiting(links=[], calls=[]))
    for link in links:
        by_trace[link.trace].links.append(link)
    for event, span in events:
        by_trace[span[0]].calls.append((event, span))
    return [_piece(trace, own, now) for trace, own in by_trace.items()]


def _piece(trace: str, spans: Waiting, now: int) -> Piece:
    body, has_top = spans.model_dump_json(exclude_none=True), any(link.is_top for link in spans.links)
    since = now if spans.calls else None
    key = fingerprint(trace, 16), fingerprint(body, 16)  # A request that is sent again adds nothing.
    session = next((link.session for link in spans.links if link.session), None)
    conversation = session and fingerprint(f"{trace.partition('/')[2]}\n{session}", 16)
    return Piece(*key, conversation, now, since, int(has_top), len(body.encode()), body)
