"""This machine's copy of the running trials, from which a coin is flipped with no server."""

import json
import os

from ....models.text.json_object import Json
from ....models.trials.coin import offers_in
from .folder import Folder, home, name_for, setting


class Offers:
    def __init__(self, folder: str, name: str) -> None:
        self._folder, self._name = Folder(folder), name

    @classmethod
    def of_store(cls) -> "Offers":
        """One for all agents, so that a command can write it before any hook has run."""
        return cls._named("store", setting("BROKER"), setting("NAMESPACE"))

    @classmethod
    def of(cls, agent: str) -> "Offers":
        """A server tells each agent only of its own."""
        url = setting("URL").rstrip("/")
        return cls._named("server", url, agent) if url else cls.of_store()

    @classmethod
    def _named(cls, *key: str) -> "Offers":
        return cls(os.path.join(home(), "trials"), name_for("\n".join(key)))

    def read(self) -> list[Json]:
        try:
            return offers_in(json.loads(self._folder.read(self._name) or b"[]"))
        except (OSError, ValueError):
            return []

    def keep(self, offers: list[Json]) -> None:
        if offers != self.read():
            os.makedirs(self._folder.path, mode=0o700, exist_ok=True)
            self._folder.write(self._name, json.dumps(offers).encode())
