"""A hook's destination behind PROBANDA_URL. Only a reply of the expected shape counts as one."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from ....models import limits
from ....models.errors import ProbandaError, Unavailable
from ....models.events import Event, Id, encode_event
from ....models.text.json import all_storable
from ...config import Config
from ...remote import NotProbanda, Server

Reply = TypeVar("Reply")

_TIMEOUT_SECONDS = 10


class _Readout(BaseModel):
    line: Annotated[str, Field(min_length=1, max_length=limits.MAX_CONTEXT_CHARS)]


class _Notice(BaseModel):
    id: Id
    kind: str = ""
    session: str | None = None
    text: str


class OnServer:
    reflection_waits = False

    def __init__(self, agent: str, config: Config) -> None:
        self._server = Server.from_environment(_TIMEOUT_SECONDS)
        self._agent, self.config = agent, config

    def publish(self, events: Sequence[Event]) -> None:
        receipt = self._server.publish(b"[" + b",".join(map(encode_event, events)) + b"]")
        if receipt["accepted"] + receipt["duplicates"] + receipt["rejected"] != len(events):
            raise Unavailable("the server's receipt does not account for every event")

    def keep_up(self) -> None:
        pass

    def readout(self, session: str) -> str:
        return self._get("/v1/readout", _Readout, session=session).line

    def pending(self, sessions: Sequence[str]) -> list[dict[str, Any]]:
        notices = self._get("/v1/notices", list[_Notice], session=list(sessions))
        return [notice.model_dump() for notice in notices]

    def keywords(self) -> list[list[str]]:
        try:
            return self._get("/v1/notices/keywords", list[list[str]])
        except ProbandaError:  # An older server has none, and its notices still come.
            return []

    def offers(self) -> list[dict[str, Any]]:
        return self._get("/v1/trials/offers", list[dict[str, Any]])

    def delivered(self, ids: list[str]) -> None:
        self._server.request("POST", "/v1/notices/delivered", {"agent": self._agent, "ids": ids})

    def close(self) -> None:
        pass

    def _get(self, path: str, shape: type[Reply], **query: str | list[str]) -> Reply:
        reply = self._server.request("GET", path, agent=self._agent, **query)
        try:
            return TypeAdapter(shape).validate_python(all_storable(reply))
        except ValidationError:
            raise NotProbanda from None
