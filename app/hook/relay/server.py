"""A hook's destination behind PROBANDA_URL. Only a reply of the expected shape counts as one."""

import http.client
from collections.abc import Sequence
from contextlib import closing
from typing import Annotated, Any, TypeVar
from urllib.parse import urlencode, urlsplit

import orjson
from pydantic import BaseModel, Field, StrictInt, TypeAdapter, ValidationError

from ....models import limits
from ....models.errors import BadInput, Unavailable
from ....models.events import Event, Id, encode_event
from ...config import Config

Reply = TypeVar("Reply")

_TIMEOUT_SECONDS = 10


class _Receipt(BaseModel):
    accepted: StrictInt
    duplicates: StrictInt
    rejected: StrictInt


class _Readout(BaseModel):
    line: Annotated[str, Field(min_length=1, max_length=limits.MAX_CONTEXT_CHARS)]


class _Notice(BaseModel):
    id: Id
    kind: str = ""
    text: str


class OnServer:
    reflection_waits = False

    def __init__(self, url: str, token: str, agent: str, config: Config) -> None:
        try:
            self._url = urlsplit(url)
            self._host, self._port = self._url.hostname or "", self._url.port
        except ValueError:
            self._host = ""
        if not self._host or self._url.scheme not in ("http", "https"):
            raise BadInput("PROBANDA_URL: expected http://host:port or https://host")
        if not (token.isascii() and token.isprintable()):
            raise BadInput("PROBANDA_TOKEN: expected one line of ASCII")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._agent, self.config = agent, config

    def publish(self, events: Sequence[Event]) -> None:
        body = b"[" + b",".join(map(encode_event, events)) + b"]"
        receipt = self._ask("/v1/events", _Receipt, body)
        if receipt.accepted + receipt.duplicates + receipt.rejected != len(events):
            raise Unavailable("the server's receipt does not account for every event")

    def keep_up(self) -> None:
        pass

    def readout(self, session: str) -> str:
        return self._ask(
            f"/v1/readout?{urlencode({'agent': self._agent, 'session': session})}", _Readout
        ).line

    def pending(self) -> list[dict[str, Any]]:
        notices = self._ask(f"/v1/notices?{urlencode({'agent': self._agent})}", list[_Notice])
        return [notice.model_dump() for notice in notices]

    def delivered(self, ids: list[str]) -> None:
        self._ask("/v1/notices/delivered", object, orjson.dumps({"agent": self._agent, "ids": ids}))

    def close(self) -> None:
        pass

    def _ask(self, path: str, shape: type[Reply], body: bytes | None = None) -> Reply:
        """It follows no redirect, which could carry the token to another host."""
        kind = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
        headers = self._headers | ({"Content-Type": "application/json"} if body else {})
        what = f"{'POST' if body else 'GET'} {path.partition('?')[0]}"
        try:
            with closing(kind(self._host, self._port, timeout=_TIMEOUT_SECONDS)) as connection:
                connection.request(what.split()[0], self._url.path.rstrip("/") + path, body, headers)
                response = connection.getresponse()
                data = response.read(limits.MAX_BODY_BYTES)
        except (OSError, http.client.HTTPException, ValueError) as error:
            raise Unavailable(f"{what}: no answer from the server: {error!s:.200}") from None
        if response.status not in range(200, 300):
            raise Unavailable(f"{what}: {response.status} {data[:300].decode('utf-8', 'replace')}")
        try:
            return TypeAdapter(shape).validate_json(data)
        except ValidationError:
            raise Unavailable(f"{what}: the answer is not Probanda's") from None
