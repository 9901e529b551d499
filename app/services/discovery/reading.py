"""Reads the calls of a scope into memory, up to a limit, and the tokens that some of them cost."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice

from ....models import limits
from ....models.discovery.costs import Cost, Request, Requests
from ....models.discovery.history import Call, History
from ....models.events import ToolCall, Usage
from ....models.text.json_object import Json
from ....projections.db import generations
from ....projections.queries.recent_calls import Scope, events_in, start_of_newest
from ...wiring import Probanda, Snapshot

_PROGRESS_EVERY = 5000
_COUNTS = ("input", "output", "cache_read", "cache_write")


@dataclass(frozen=True)
class Past:
    history: History
    scope: Scope
    """As far back as it was read."""
    is_cut: bool


def past_of(app: Probanda, snapshot: Snapshot, scope: Scope) -> Past:
    most, generation = limits.MAX_DISCOVERY_CALLS, generations.live(snapshot.connection)
    start = start_of_newest(*snapshot, scope, most)
    scope, history = replace(scope, since=scope.since if start is None else start), History(generation.roles)
    # Any number of calls may share the time of the oldest.
    for count, event in enumerate(
        islice(events_in(snapshot.connection, generation, scope, "tool_call"), 2 * most)
    ):
        if isinstance(event, ToolCall):
            history.add(event)
        if start is not None and count % _PROGRESS_EVERY == 0:
            app.progress("Reading calls", count, most)
    return Past(history, scope, start is not None)


def requests_of(app: Probanda, snapshot: Snapshot, past: Past, calls: Iterable[Call]) -> Requests:
    wanted = {(call.agent, call.batch) for call in calls if call.batch}
    merged: dict[tuple[str, str], Usage] = {}
    scope, generation = replace(past.scope, labels={}), generations.live(snapshot.connection)
    for usage in events_in(snapshot.connection, generation, scope, "usage") if wanted else ():
        if isinstance(usage, Usage) and (key := (usage.agent, usage.request or "")) in wanted:
            merged[key] = _largest(merged.get(key, usage), usage)
    return {
        key: Request(sum(getattr(each, name) for name in _COUNTS), each.cache_read, each.cost_usd)
        for key, each in merged.items()
    }


def _largest(one: Usage, other: Usage) -> Usage:
    both = {name: (getattr(one, name), getattr(other, name)) for name in (*_COUNTS, "cost_usd")}
    return one.model_copy(update={name: max(pair, key=lambda each: each or 0) for name, pair in both.items()})


def cost_json(cost: Cost) -> Json:
    return {"tokens": cost.tokens, "cachedTokens": cost.cached, "durationMs": cost.ms, "costUsd": cost.usd}
