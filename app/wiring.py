"""The wiring: settings in, a working Probanda out. Every front starts here."""

import time
from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple, Self

from sqlalchemy import Connection

from ..projections.db import generations
from ..streams.builder import Backend, Progress, no_progress
from ..streams.embedded import open_embedded
from ..streams.pipeline import Pipeline
from .config import Config, load_config
from .plugins import load_probes
from .settings import Settings

Clock = Callable[[], int]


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

    @classmethod
    def wired(cls, settings: Settings, clock: Clock = wall_clock, progress: Progress = no_progress) -> Self:
        """Not yet prepared: in fleet mode it has connected to nothing."""
        load_probes()
        return cls(settings, load_config(settings), Pipeline(_backend(settings, clock), clock), progress)

    @classmethod
    @contextmanager
    def open(
        cls, settings: Settings, clock: Clock = wall_clock, progress: Progress = no_progress
    ) -> Generator[Self]:
        app = cls.wired(settings, clock, progress)
        try:
            app.prepare()
            yield app
        finally:
            app.close()

    def prepare(self) -> None:
        if self.pipeline.prepare(self.config.roles):
            self.pipeline.settle(progress=self.progress)  # The log may be older than the projections.
        else:
            self.pipeline.settle_leftovers(self.progress)

    def close(self) -> None:
        self.pipeline.backend.close()

    def now(self) -> int:
        return self.pipeline.clock()

    @contextmanager
    def reading(self) -> Generator[Snapshot]:
        with self.pipeline.database.read() as connection:
            yield Snapshot(connection, generations.live(connection).number)


def _backend(settings: Settings, clock: Clock) -> Backend:
    if settings.kafka is None or settings.database_url is None:
        return open_embedded(settings.home, clock)
    from ..streams.fleet import open_fleet  # Embedded commands do not pay for these imports.

    return open_fleet(settings.kafka, settings.database_url)
