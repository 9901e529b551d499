"""A hook's destination when there is no server: the embedded store, or Kafka and Postgres."""

from collections.abc import Sequence
from functools import cached_property

from ....models.events import Event
from ....models.text.json_object import Json
from ...services.events.publish import Publication
from ...services.notices import broken_checks, inbox, reflection
from ...services.notices.readouts import live_readout
from ...services.trials import delivery
from ...settings import Settings
from ...wiring import Probanda


class InStore:
    def __init__(self, settings: Settings, agent: str) -> None:
        self._wired, self._agent = Probanda.wired(settings), agent
        self.config = self._wired.config
        self.reflection_waits = False

    @cached_property
    def _app(self) -> Probanda:
        self._wired.prepare()
        if self.config.live.reflection:
            reflection.enrol(self._wired, self._agent)
        return self._wired

    def publish(self, events: Sequence[Event]) -> None:
        publication = Publication(self._app)
        publication.send(events)
        publication.finish()

    def keep_up(self) -> None:
        pipeline = self._app.pipeline
        pipeline.settle_leftovers()
        if ends := pipeline.end_idle_sessions({pipeline.backend.events.partition_of(self._agent)}):
            pipeline.settle(ends)
        if self.config.live.reflection:
            reflection.tick(self._app)
            self.reflection_waits = reflection.get(self._app, self._agent)["deferredAt"] is not None

    def readout(self, session: str) -> str:
        return live_readout(self._app, self._agent, session)["line"]

    def pending(self, sessions: Sequence[str]) -> list[Json]:
        broken_checks.raise_notices(self._app, self._agent, sessions)
        return inbox.pending(self._app, self._agent, sessions)

    def keywords(self) -> list[list[str]]:
        return broken_checks.keywords(self._app, self._agent)

    def offers(self) -> list[Json]:
        return delivery.offers(self._app)

    def delivered(self, ids: list[str]) -> None:
        inbox.delivered(self._app, self._agent, ids)

    def close(self) -> None:
        self._wired.close()
