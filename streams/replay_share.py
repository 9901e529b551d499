"""A worker's part in a replay: it builds its own partitions of the new generation, beside the live one."""

import logging
import time
from collections.abc import Callable, Collection

from ..models.errors import Unavailable
from ..projections.db import checkpoints, generations
from ..projections.db.generations import Generation
from ..projections.registry import RULES_VERSION
from .builder import Backend, Builder

_LOOK_SECONDS = 1

logger = logging.getLogger(__name__)


class _Withdrawn(Exception):
    """The replay has ended, or the partitions have moved."""


class ReplayShare:
    """The command asks for work by setting goals in the new generation's checkpoints."""

    def __init__(self, backend: Backend, owned: Callable[[], Collection[int]]) -> None:
        self._backend, self._owned = backend, owned
        self._given_up: int | None = None

    def work(self) -> None:
        """Returns when there is nothing to do. It never raises, as a replay must not stop the live work."""
        generation = None
        try:
            if generation := self._wanted():
                self._build(generation)
        except (_Withdrawn, Unavailable):
            pass  # The next call goes on from the checkpoints.
        except Exception:
            logger.exception("Leaving the replay to its command")
            self._given_up = generation.number if generation else self._given_up

    def _wanted(self) -> Generation | None:
        database = self._backend.database
        with database.read() as connection:
            generation = generations.being_built(connection)
            if generation is None or generation.rules != RULES_VERSION or generation.number == self._given_up:
                return None
        return generation if database.is_held("replay") else None  # Or its command has died.

    def _build(self, generation: Generation) -> None:
        builder, owned = Builder(self._backend, generation), set(self._owned())
        with self._backend.database.read() as connection:
            unmet = checkpoints.unmet_goals(connection, generation.number)
            position = builder.position()
        if not (parts := owned & {*unmet, *position.to_catch_up}):
            return
        goals = {part: unmet.get(part, 0) for part in parts}
        look_at = time.monotonic() + _LOOK_SECONDS

        def stop_if_withdrawn(_what: str, _done: int, _total: int) -> None:
            nonlocal look_at
            if time.monotonic() >= look_at:
                if set(self._owned()) != owned or self._wanted() != generation:
                    raise _Withdrawn
                look_at = time.monotonic() + _LOOK_SECONDS

        builder.drain(goals, stop_if_withdrawn)
        if records := position.lag(goals):
            logger.info("Replayed", extra={"fields": {"partitions": sorted(parts), "records": records}})
