"""The wiring: settings in, a working Probanda out. Every front starts here."""

import time
from collections.abc import Callable, Generator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from sqlalchemy import Connection

from ..models.errors import ProbandaError, Unavailable
from ..models.text.json_object import Json
from ..projections.db import checkpoints, generations
from ..streams import replay
from ..streams.builder import Backend, Progress, no_progress
from ..streams.embedded import open_embedded
from ..streams.log.base import LogLost
from ..streams.pipeline import Pipeline
from .config import Config, load_config
from .plugins import load_probes
from .settings import Settings

Clock = Callable[[], int]

REPLAY_DUE = (
    "These results come from an earlier release's rules, which this one corrects and adds to. "
    "To recompute them: probanda replay"
)
REBUILDING = "The database is being rebuilt from the log, and its figures are not whole yet"


def wall_clock() -> int:
    return time.time_ns() // 1_000_000


class Snapshot(NamedTuple):
    """The first two arguments of every query."""

    connection: Connection
    generation: int


@dataclass
class Probanda:
    settings: Settings
    config: Config
    pipeline: Pipeline
    progress: Progress = no_progress
    upgraded: Json | None = None
    """The summary of the replay that `upgrade` did, for the front to show."""

    @classmethod
    def wired(cls, settings: Settings, clock: Clock = wall_clock, progress: Progress = no_progress) -> Self:
        """Not yet prepared: in fleet mode it has connected to nothing."""
        load_probes()
        config = load_config(settings)
        backend = replace(_backend(settings, clock), horizon=lambda: config.retention.horizon(clock()))
        return cls(settings, config, Pipeline(backend, clock, progress), progress)

    @classmethod
    @contextmanager
    def open(
        cls, settings: Settings, clock: Clock = wall_clock, progress: Progress = no_progress
    ) -> Generator[Self]:
        app = cls.wired(settings, clock, progress)
        try:
            app.prepare()
            app.upgrade()
            yield app
        finally:
            app.close()

    def prepare(self) -> None:
        """Waits for the rebuild of a lost database, whoever began it."""
        created = self.pipeline.prepare(self.config.roles)
        if (goals := self.pipeline.unmet_goals()) or created:
            self.pipeline.settle(goals, progress=self.progress)
        else:
            with suppress(
                LogLost
            ):  # The database can still be read. `upgrade` warns, and writes are refused.
                self.pipeline.settle_leftovers(self.progress)

    def upgrade(self) -> list[str]:
        """Does the long upkeep that no worker does. Returns what a reader must be told."""
        warnings = self._replay_if_due()
        try:
            self.pipeline.expire(self.progress)
        except ProbandaError as error:
            return [*warnings, f"Expired detail was not dropped: {error}"]
        return warnings

    def _replay_if_due(self) -> list[str]:
        """In embedded mode, does the replay that an upgrade calls for. Returns what a reader must be told.

        It can take long, so hooks leave it to the next command. If it fails, the earlier results stay.
        """
        backend = self.pipeline.backend
        if backend.has_workers:
            return [REPLAY_DUE] if self.pipeline.builder.position().generation.replay_is_due else []
        try:
            self.pipeline.builder.refuse_lost_logs()
            if replayed := replay.upgrade(backend, self.progress, self.now()):
                self.upgraded = replayed.summary
                self.pipeline.settle(progress=self.progress)
        except ProbandaError as error:
            return [str(error), *[REPLAY_DUE] * self.pipeline.builder.position().generation.replay_is_due]
        return []

    def close(self) -> None:
        self.pipeline.backend.close()

    def now(self) -> int:
        return self.pipeline.clock()

    @contextmanager
    def reading(self, *, partial: bool = False) -> Generator[Snapshot]:
        """Refuses the figures of a rebuild that is half done, unless `partial` ones will do."""
        with self.pipeline.database.read() as connection:
            snapshot = Snapshot(connection, generations.live(connection).number)
            if not partial and checkpoints.unmet_goals(*snapshot):
                raise Unavailable(REBUILDING)
            yield snapshot


def _backend(settings: Settings, clock: Clock) -> Backend:
    if settings.kafka is None or settings.database_url is None:
        return open_embedded(settings.home, clock)
    from ..streams.fleet import open_fleet  # Embedded commands do not pay for these imports.

    return open_fleet(settings.kafka, settings.database_url)
