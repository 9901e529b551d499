"""Waits while the workers do what a command needs, for as long as they get on with it."""

import time
from collections.abc import Collection, Mapping

from ..projections.queries import standings
from .builder import Backend, Builder, Progress

STALL_SECONDS = 20
_POLL_SECONDS = 0.05


def wait_for_workers(
    backend: Backend,
    builder: Builder,
    ends: Mapping[int, int],
    revisions: Collection[str] | None,
    progress: Progress,
) -> bool:
    """Until the builder's generation has the events up to `ends`, and `revisions` (None: all) have caught up.

    Returns False if there are no workers, or they stall.
    """
    total, commits, deadline = 0, -1, 0.0
    while backend.running_workers():
        with backend.database.read() as connection:
            position = builder.position()
            if revisions is None:
                waiting = position.to_catch_up
            else:
                waiting = standings.unsettled(connection, position.generation.number).intersection(revisions)
        left = position.lag(ends) + len(waiting)
        if not left:
            return True
        total = max(total, left)
        progress("Waiting for the workers", total - left, total)
        wanted = {part for part, end in ends.items() if position.points[part].position < end}
        wanted |= position.to_catch_up if waiting else set()
        if commits != (commits := sum(position.points[part].version for part in wanted)):
            deadline = time.monotonic() + STALL_SECONDS
        elif time.monotonic() > deadline:
            break
        time.sleep(_POLL_SECONDS)
    return False
