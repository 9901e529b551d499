"""The server's own work. Each job has a thread, so a slow one holds up no other."""

import logging
import threading
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager, suppress

from ...models.errors import ProbandaError
from ...projections.db import heartbeats
from ...projections.db.database import SchemaGone
from ...streams.log.base import LogDamaged
from ..services.events import spans
from ..services.notices import reflection
from ..services.notices.webhook import Webhook
from ..services.store import tokens
from .service import Service

logger = logging.getLogger(__name__)

_ROUND_SECONDS = 1
_UPKEEP_SECONDS = 5
_UPGRADE_SECONDS = 60
_STOP_SECONDS = 5
_NEARLY_CURRENT = 1000


def check(service: Service) -> None:
    """Notes whether the log and the database answer, and how far processing is behind."""
    app = service.app
    try:
        if not service.prepared:
            app.pipeline.prepare(app.config.roles)
            service.prepared = True
            with suppress(LogDamaged):  # Whatever writes reports that, and reads can go on.
                app.pipeline.fold_decisions()  # A database from a backup may lack a token's revocation.
        ends = service.log_ends = app.pipeline.builder.check()
        service.backlog, service.problem = app.pipeline.builder.position().lag(ends), None
        service.was_healthy = True
    except ProbandaError as error:
        service.problem = str(error)
        if isinstance(error, SchemaGone):
            service.prepared = False  # The log restores the projections.
        raise
    finally:
        service.checked.set()


def settle(service: Service) -> None:
    """Does the workers' part while there are none."""
    pipeline = service.app.pipeline
    pipeline.settle_leftovers()
    if pipeline.backend.has_workers and service.backlog:
        with pipeline.database.read() as connection:
            workers = heartbeats.alive(connection)
        if not workers:
            pipeline.settle()


def upgrade(service: Service) -> None:
    app = service.app
    app.upgrade()
    if summary := app.upgraded:
        app.upgraded = None
        logger.warning(
            "Replayed with this release's rules. Verdicts changed: %d. See `probanda replay --history`.",
            summary["verdictsChanged"],
        )


def keep_up(service: Service) -> None:
    pipeline = service.app.pipeline
    pipeline.fold_decisions()
    tokens.log_changes(service.app)
    pipeline.raise_notices()
    # A session looks idle, and a talk looks over, while newer events wait in the log.
    if service.backlog < _NEARLY_CURRENT:
        pipeline.end_idle_sessions()
        reflection.tick(service.app)


class _Job(threading.Thread):
    def __init__(
        self, name: str, work: Callable[[], object], seconds: float, wake: threading.Event | None = None
    ) -> None:
        super().__init__(name=name, daemon=True)
        self._work, self._seconds, self._wake = work, seconds, wake or threading.Event()
        self._stopping = False
        self._failure: str | None = None

    def run(self) -> None:
        while not self._stopping:
            self._wake.clear()
            self._round()
            if not self._stopping:
                self._wake.wait(self._seconds)

    def _round(self) -> None:
        """A failure is logged when it starts and when it ends, not at every try."""
        try:
            self._work()
        except Exception as error:
            if self._failure != str(error):
                logger.warning("%s: %s", self.name, error, exc_info=not isinstance(error, ProbandaError))
            self._failure = str(error)
        else:
            if self._failure is not None:
                logger.info("%s: working again", self.name)
            self._failure = None

    def stop(self) -> None:
        self._stopping = True
        self._wake.set()


@contextmanager
def running(service: Service, webhook: Webhook | None) -> Generator[None]:
    def when_healthy(work: Callable[[Service], object]) -> Callable[[], object]:
        return lambda: service.checked.wait(_STOP_SECONDS) and service.problem is None and work(service)

    jobs = [
        _Job("store", lambda: check(service), _ROUND_SECONDS),
        _Job("processing", when_healthy(settle), _ROUND_SECONDS, service.work_waiting),
        _Job("upgrade", when_healthy(upgrade), _UPGRADE_SECONDS),
        _Job("spans", when_healthy(lambda service: spans.sweep(service.app)), _UPKEEP_SECONDS),
        _Job("upkeep", when_healthy(keep_up), _UPKEEP_SECONDS),
    ]
    if webhook is not None:
        jobs.append(_Job("webhook", when_healthy(lambda _: webhook.deliver(service.app)), _ROUND_SECONDS))
    for job in jobs:
        job.start()
    try:
        yield
    finally:
        for job in jobs:
            job.stop()
        deadline = time.monotonic() + _STOP_SECONDS
        for job in jobs:
            job.join(max(0, deadline - time.monotonic()))
        service.slow_work.close(max(0, deadline - time.monotonic()))
