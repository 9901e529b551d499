"""A worker's periodic work beside the stream. It runs in other threads, so a slow Kafka stops no commit."""

import logging
import secrets
import socket
import time
from collections.abc import Collection, Iterator

from ...models.reflection.schedule import ReflectionConfig
from ...models.roles.classify import RoleSettings
from ...projections.db import heartbeats
from ...projections.db.database import SchemaGone
from .. import reminders
from ..pipeline import Pipeline
from .health import Monitor

_LOG_CHECK_SECONDS = 2.5
_NEARLY_CURRENT = 1000

logger = logging.getLogger(__name__)


class Housekeeping:
    def __init__(
        self, pipeline: Pipeline, roles: RoleSettings | None, monitor: Monitor, reflecting: ReflectionConfig
    ) -> None:
        self._reflecting = reflecting
        self._pipeline, self._roles, self._monitor = pipeline, roles, monitor
        self.worker = f"{socket.gethostname()}-{secrets.token_hex(3)}"
        self.lag: dict[int, int] = {}
        """For the owned partitions."""
        self.position: object = None
        """The database's, as last seen."""
        self._notices_due = self._log_check_due = 0.0
        self._noticed_at: object = None
        self._expiring: Iterator[int] | None = None
        self._read_before: dict[int, int] = {}

    def prepare(self) -> None:
        self._pipeline.prepare(self._roles)
        self._pipeline.fold_decisions()
        self._pipeline.builder.check()
        for warning in self._pipeline.backend.warnings():
            logger.warning("%s", warning)

    def round(self, owned: Collection[int]) -> None:
        try:
            self._round(owned)
        except SchemaGone:
            self._log_check_due = 0
            self.prepare()  # The log restores everything.

    def _round(self, owned: Collection[int]) -> None:
        pipeline = self._pipeline
        with pipeline.database.write() as connection:
            heartbeats.beat(connection, self.worker, owned)
        if time.monotonic() >= self._log_check_due or self.lag.keys() != set(owned):
            self._check_logs(owned)
            self._log_check_due = time.monotonic() + _LOG_CHECK_SECONDS

    def _check_logs(self, owned: Collection[int]) -> None:
        pipeline = self._pipeline
        pipeline.fold_decisions()  # Any that a rebalance kept from the agent.
        ends, position = pipeline.builder.check(), pipeline.builder.position()
        self.lag = {part: position.lag({part: ends[part]}) for part in owned if part in ends}
        self._monitor.lag.clear()
        for part, lag in self.lag.items():
            self._monitor.lag.labels(part).set(lag)

    def raise_notices(self, owned: Collection[int]) -> None:
        position, started = self.position, time.monotonic()
        if 0 in owned and position != self._noticed_at and started >= self._notices_due:
            self._pipeline.raise_notices()
            # With thousands of hypotheses it runs less often, and stays a small part of the work.
            self._noticed_at, self._notices_due = position, started + 20 * (time.monotonic() - started)

    def publish_notices(self, owned: Collection[int]) -> None:
        if 0 in owned:
            self._pipeline.outbox.publish()

    def reflect(self, owned: Collection[int]) -> None:
        if 0 in owned:
            reminders.tick(self._pipeline, self._reflecting)

    def end_idle_sessions(self, owned: Collection[int]) -> None:
        """A session only looks idle while its newer events wait in the log."""
        if current := [part for part, lag in self.lag.items() if part in owned and lag < _NEARLY_CURRENT]:
            self._pipeline.end_idle_sessions(current)

    def expire(self, owned: Collection[int]) -> bool:
        """One transaction of it. Returns whether there may be more."""
        if self._pipeline.backend.horizon() is None:
            return False
        steps, self._expiring = self._expiring, None  # After a failure it starts again.
        if steps is None:
            # Only what was read a round ago, as the events that follow one may still add to its rows.
            limits = {part: self._read_before.get(part, 0) for part in owned}
            self._read_before = {
                part: at.position for part, at in self._pipeline.builder.position().points.items()
            }
            steps = self._pipeline.expiring(limits)
        if next(steps, None) is not None:
            self._expiring = steps
        return self._expiring is not None

    def leave(self) -> None:
        with self._pipeline.database.write() as connection:
            heartbeats.leave(connection, self.worker)
