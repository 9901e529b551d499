"""The one client of Probanda's own HTTP API. It needs only the standard library, so it is light to import.

It follows no redirect and no proxy, so the token goes nowhere else.
"""

import http.client
import json
import os
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode, urlsplit

from ..models.errors import BadInput, Unavailable
from ..models.limits import MAX_PROSE_CHARS

_MAX_REPLY_BYTES = 64 * 1024 * 1024
_BAD_URL = "PROBANDA_URL: expected http://host:port or https://host"  # Not quoted: it may hold a password.
_CONNECTIONS = {"http": http.client.HTTPConnection, "https": http.client.HTTPSConnection}


class TimedOut(Unavailable):
    """The server may still be at work on the request."""


class NotProbanda(Unavailable):
    def __init__(self, detail: str = "") -> None:
        super().__init__(f"the answer from PROBANDA_URL is not a Probanda server's{detail}")


class ErrorReply(Unavailable):
    """The server said why it did not do it."""

    def __init__(self, status: int, cause: str, retry_after: float) -> None:
        super().__init__(f"the server answered {status}: {cause[:300]!r}")
        self.status, self.cause, self.retry_after = status, cause[:MAX_PROSE_CHARS], retry_after


def server_url() -> str:
    """Empty when this machine's own store is to be used."""
    return os.environ.get("PROBANDA_URL", "").strip().rstrip("/")


@dataclass(frozen=True)
class Server:
    url: str
    token: str | None = field(repr=False)
    timeout: float
    """For each wait on the socket, in seconds."""

    @classmethod
    def from_environment(cls, timeout: float) -> "Server":
        """Raises BadInput at once for a URL that cannot work."""
        server = cls(server_url(), os.environ.get("PROBANDA_TOKEN", "").strip(), timeout)
        server._connection()
        return server

    def request(self, method: str, path: str, body: object = None, /, **query: object) -> Any:
        """The JSON of a successful reply. A `body` that is not bytes is sent as JSON."""
        if not (body is None or isinstance(body, bytes)):
            body = json.dumps(body, default=str).encode()
        given = urlencode(
            {name: value for name, value in query.items() if value is not None}, doseq=True, errors="replace"
        )
        status, pause, raw = self._exchange(method, f"{path}?{given}" if given else path, body)
        reply = None
        with suppress(ValueError, RecursionError):
            reply = json.loads(raw)
        if 200 <= status < 300 and reply is not None:
            return reply
        match reply:
            case {"error": str(cause)}:
                raise ErrorReply(status, cause, float(pause) if pause.isdecimal() else 0)
            case _:
                raise NotProbanda(f" (status {status})")

    def publish(self, events: bytes, **query: str) -> dict[str, Any]:
        """Only a receipt counts as delivery: a proxy's page or a cut reply does not."""
        match receipt := self.request("POST", "/v1/events", events, **query):
            case {"accepted": int(), "duplicates": int(), "rejected": int()}:
                return receipt
            case _:
                raise NotProbanda

    def _exchange(self, method: str, target: str, body: bytes | None) -> tuple[int, str, bytes]:
        headers = {"Content-Type": "application/json"} if body else {}
        if self.token:
            if not (self.token.isascii() and self.token.isprintable()):
                raise BadInput("PROBANDA_TOKEN: expected one line of ASCII, as `probanda token` prints it")
            headers["Authorization"] = f"Bearer {self.token}"
        try:
            with closing(self._connection()) as connection:
                connection.request(method, urlsplit(self.url).path + target, body, headers)
                with connection.getresponse() as reply:
                    return reply.status, reply.getheader("Retry-After", ""), reply.read(_MAX_REPLY_BYTES)
        except TimeoutError:
            raise TimedOut(f"the server at PROBANDA_URL did not answer in {self.timeout:g} seconds") from None
        except OSError as error:
            raise Unavailable(
                f"the server at PROBANDA_URL is unreachable: {error.strerror or error}"
            ) from None
        except (ValueError, http.client.InvalidURL):
            raise BadInput(_BAD_URL) from None
        except http.client.HTTPException:
            raise NotProbanda from None

    def _connection(self) -> http.client.HTTPConnection:
        """It connects at its first request."""
        with suppress(ValueError, http.client.InvalidURL):
            url = urlsplit(self.url)
            if url.hostname and (kind := _CONNECTIONS.get(url.scheme)):
                return kind(url.hostname, url.port or kind.default_port, timeout=self.timeout)
        raise BadInput(_BAD_URL)
