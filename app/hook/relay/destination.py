"""Where a hook's events go and its notices come from: this machine's store, or the server at PROBANDA_URL."""

import os
from collections.abc import Sequence
from typing import Any, Protocol
from urllib.parse import urlsplit

from ....models.events import Event
from ...config import Config, load_config
from ...remote import server_url
from ...settings import Settings


class Destination(Protocol):
    """For one agent. Each method raises ProbandaError while the store is unreachable."""

    config: Config
    reflection_waits: bool

    def publish(self, events: Sequence[Event]) -> None:
        """Returns once they are durable."""

    def keep_up(self) -> None:
        """Does what follows from the time of day, unless a server does."""

    def readout(self, session: str) -> str: ...

    def pending(self, sessions: Sequence[str]) -> list[dict[str, Any]]:
        """The agent's notices, and those of these live sessions."""
        ...

    def keywords(self) -> list[list[str]]:
        """Of the calls that may break a kept check."""
        ...

    def offers(self) -> list[dict[str, Any]]:
        """The running trials."""
        ...

    def delivered(self, ids: list[str]) -> None: ...

    def close(self) -> None: ...


def destination_name() -> str:
    """For people. It holds no credential."""
    if url := server_url():
        try:
            return urlsplit(url).netloc.rpartition("@")[2] or "PROBANDA_URL"
        except ValueError:
            return "PROBANDA_URL"
    return os.environ.get("PROBANDA_BROKER", "").strip() or "the embedded store"


def open_destination(agent: str) -> Destination:
    settings = Settings.from_environment()
    if server_url():
        from .server import OnServer

        return OnServer(agent, load_config(settings))
    from .store import InStore

    return InStore(settings, agent)
