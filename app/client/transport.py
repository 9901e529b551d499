"""One request to the server. It follows no redirect and no proxy, so the token goes nowhere else."""

import http.client
import json
import threading
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode, urlsplit

_MAX_REPLY_BYTES = 4 * 1024 * 1024


class NoAnswer(Exception):
    """The server is away, refuses, or says something that is not its API."""

    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


@dataclass(frozen=True)
class Transport:
    url: str
    token: str | None = field(repr=False)
    timeout: float

    def request(self, method: str, path: str, query: dict[str, str], body: bytes | None = None) -> Any:
        """The timeout is for each wait on the socket."""
        try:
            status, retry_after, raw = self._exchange(method, f"{path}?{urlencode(query)}", body)
        except (OSError, http.client.HTTPException) as error:
            raise NoAnswer(
                error.strerror or "no answer" if isinstance(error, OSError) else "not HTTP"
            ) from None
        except ValueError:  # Its message could quote the token.
            raise NoAnswer("the URL, the token or the agent's name cannot go into a request") from None
        reply = None
        with suppress(ValueError, RecursionError):
            reply = json.loads(raw)
        if status == 200 and reply is not None:
            return reply
        pause = float(retry_after) if retry_after.isdecimal() else 0
        match reply:
            case {"error": str(cause)}:
                raise NoAnswer(f"status {status}: {cause[:300]!r}", pause)
            case _:
                raise NoAnswer(f"status {status}, and not from Probanda", pause)

    def _exchange(self, method: str, target: str, body: bytes | None) -> tuple[int, str, bytes]:
        url = urlsplit(self.url)
        kind = {"http": http.client.HTTPConnection, "https": http.client.HTTPSConnection}.get(url.scheme)
        if kind is None or not url.hostname:
            raise NoAnswer("the URL must start with http:// or https://")
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        with closing(kind(url.hostname, url.port or kind.default_port, timeout=self.timeout)) as connection:
            connection.request(method, url.path + target, body, headers)
            with connection.getresponse() as reply:
                return reply.status, reply.getheader("Retry-After", ""), reply.read(_MAX_REPLY_BYTES)

    def ask(self, method: str, path: str, query: dict[str, str], body: object, seconds: float) -> Any:
        """The reply or None, within `seconds` even if a name look-up hangs or the reply trickles."""
        replies: list[Any] = []

        def wait() -> None:
            with suppress(NoAnswer):
                encoded = None if body is None else json.dumps(body, default=str).encode()
                replies.append(self.request(method, path, query, encoded))

        thread = threading.Thread(target=wait, name="probanda-request", daemon=True)
        thread.start()
        thread.join(seconds)
        return replies[0] if replies else None
