"""Reads the calls of a scope into memory, up to a limit."""

from dataclasses import dataclass, replace
from itertools import islice

from ....models import limits
from ....models.discovery.history import History
from ....projections.db import generations
from ....projections.queries.recent_calls import Scope, calls_in, start_of_newest
from ...wiring import Probanda, Snapshot

_PROGRESS_EVERY = 5000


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
    for count, call in enumerate(islice(calls_in(snapshot.connection, generation, scope), 2 * most)):
        history.add(call)
        if start is not None and count % _PROGRESS_EVERY == 0:
            app.progress("Reading calls", count, most)
    return Past(history, scope, start is not None)
