"""The two clients. They differ only in whether what waits for the server is awaited."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from ...models.errors import ProbandaError
from ...models.text.digests import fingerprint
from ...models.trials.coin import offers_in
from ..hook.fast.folder import home, setting
from ..hook.fast.offers import Offers
from ..remote import Server
from .declarations import Claims, declared_by
from .encoding import Fields
from .harmless import harmless
from .sender import Sender
from .session import Session
from .spool import Spool

Result = TypeVar("Result")

DEFAULT_URL = "http://127.0.0.1:8470"
_REQUEST_SECONDS = 10
_NO_READOUT = "This session's looking calls are not measured: Probanda did not answer."


class _Connected(Session):
    def __init__(
        self,
        agent: str | None = None,
        *,
        url: str | None = None,
        token: str | None = None,
        session: str | None = None,
        labels: Mapping[str, str] | None = None,
        timeout: float = 3,
        spool_folder: str | os.PathLike[str] | None = None,
        spool_bytes: int = 64 * 1024 * 1024,
        claims: Claims | None = None,
    ) -> None:
        """`timeout` is the longest that any method waits for the server, in seconds."""
        agent = agent or setting("AGENT") or "python"
        url = (url or setting("URL") or DEFAULT_URL).rstrip("/")
        # Events must reach the server that they were meant for, with a token that may publish them.
        key = fingerprint(ascii((url, agent)), 12)
        self.spool_folder = Path(spool_folder or Path(home(), "client-spool")).absolute() / key
        self._offers = Offers(str(self.spool_folder.parent), f"{key}.trials")
        self._timeout = timeout
        self._server = Server(url, token or setting("TOKEN") or None, max(timeout, _REQUEST_SECONDS))
        self._sender = Sender(self._server, Spool(self.spool_folder, spool_bytes), timeout)
        super().__init__(self._sender.put, agent, session, 0, labels or {}, declared_by(claims))

    @property
    def dropped(self) -> int:
        """Events that were lost because memory, the spool or the disk was full."""
        return self._sender.dropped

    def _flush(self) -> bool:
        return self._sender.flush(self._timeout)

    def _close(self) -> bool:
        with harmless("close"):
            return self._sender.close(self._timeout)
        return False

    def _ask(self, method: str, path: str, seconds: float, body: object = None, **query: str) -> Any:
        """The reply or None, within `seconds` even if a name look-up hangs or the reply trickles."""
        replies: list[Any] = []

        def wait() -> None:
            with harmless("ask the server"), suppress(ProbandaError):
                replies.append(self._server.request(method, path, body, agent=self.agent, **query))

        with harmless("ask the server"):
            thread = threading.Thread(target=wait, name="probanda-request", daemon=True)
            thread.start()
            thread.join(seconds)
        return replies[0] if replies else None

    def _readout(self, session: Session | None) -> str:
        deadline = time.monotonic() + self._timeout
        if not self._flush():  # The server's count would lack the latest calls.
            return _NO_READOUT
        seconds = deadline - time.monotonic()
        match self._ask("GET", "/v1/readout", seconds, session=(session or self).session_id):
            case {"line": str(line)}:
                return line
            case _:
                return _NO_READOUT

    def _notices(self) -> list[Fields]:
        reply = self._ask("GET", "/v1/notices", self._timeout)
        listed = cast(list[Any], reply) if isinstance(reply, list) else []
        return [each for each in listed if _is_notice(each)]

    def _trial_rules(self, session: Session | None) -> str:
        return (session or self)._trial_rules_from(self._running_trials)

    def _running_trials(self) -> list[Fields]:
        """The last list that the server gave, while it is unreachable."""
        reply = self._ask("GET", "/v1/trials/offers", self._timeout)
        if reply is None:
            return self._offers.read()
        with suppress(OSError):
            self._offers.keep(offers_in(reply))
        return offers_in(reply)

    def _delivered(self, ids: Iterable[str]) -> bool:
        match self._ask("POST", "/v1/notices/delivered", self._timeout, {"ids": list(ids)}):
            case {"delivered": list()}:
                return True
            case _:
                return False


def _is_notice(value: object) -> bool:
    match value:
        case {"id": str(), "text": str()}:
            return True
        case _:
            return False


class Client(_Connected):
    """A session of one agent, and its connection to the server. Safe to share between threads."""

    def flush(self) -> bool:
        """Whether the server now has everything that was recorded."""
        return self._flush()

    def close(self) -> bool:
        """Flushes, and spools what the server did not take. It also runs when the interpreter exits."""
        return self._close()

    def readout(self, session: Session | None = None) -> str:
        """One line on what the session has looked at, or on why that is not measured."""
        return self._readout(session)

    def notices(self) -> list[Fields]:
        """Those not yet delivered, each with `id` and `text`. None while the server is unreachable."""
        return self._notices()

    def delivered(self, ids: Iterable[str]) -> bool:
        """Call it once the notices are in the agent's context."""
        return self._delivered(ids)

    def trial_rules(self, session: Session | None = None) -> str:
        """Text for the session's instructions, often empty. Ask at its start, and after each compaction."""
        return self._trial_rules(session)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_raised: object) -> None:
        self.close()


class AsyncClient(_Connected):
    """The same for asyncio. Nothing in it blocks the event loop on the server."""

    async def flush(self) -> bool:
        return await _in_thread(self._flush)

    async def close(self) -> bool:
        return await _in_thread(self._close)

    async def readout(self, session: Session | None = None) -> str:
        return await _in_thread(lambda: self._readout(session))

    async def notices(self) -> list[Fields]:
        return await _in_thread(self._notices)

    async def delivered(self, ids: Iterable[str]) -> bool:
        return await _in_thread(lambda: self._delivered(ids))

    async def trial_rules(self, session: Session | None = None) -> str:
        return await _in_thread(lambda: self._trial_rules(session))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_raised: object) -> None:
        await self.close()


async def _in_thread(work: Callable[[], Result]) -> Result:
    import asyncio  # A synchronous agent does not pay for it.

    return await asyncio.to_thread(work)
