"""What the requests and the background work of one server share."""

import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from ...models.errors import Unavailable
from ..wiring import Probanda
from .slow_work import SlowWork

_FIRST_CHECK_SECONDS = 10


@dataclass
class Service:
    app: Probanda
    require_tokens: bool = False
    workspace: Path | None = None
    """The repository whose written rules the dashboard checks. It is only read."""
    prepared: bool = False
    """The tables exist."""
    problem: str | None = "the server is starting"
    """Why the last check of the log and the database failed."""
    was_healthy: bool = False
    """That check has passed at least once."""
    backlog: int = 0
    """Events that are logged and not yet processed."""
    log_ends: dict[int, int] = field(default_factory=dict[int, int])
    publishers: int = 0
    checked: threading.Event = field(default_factory=threading.Event)
    work_waiting: threading.Event = field(default_factory=threading.Event)
    looking_back: threading.Semaphore = field(default_factory=threading.Semaphore)
    """Held by the one request that may rebuild the past."""
    slow_work: SlowWork = field(default_factory=SlowWork)

    def readable(self) -> Probanda:
        """A read needs only the database, so it goes on while Kafka is unreachable."""
        self.checked.wait(_FIRST_CHECK_SECONDS)
        if not self.prepared:
            raise Unavailable(self.problem)
        return self.app

    def writable(self) -> Probanda:
        """Refuses at once what would otherwise wait for a timeout."""
        self.readable()
        if problem := self.problem:
            raise Unavailable(problem)
        return self.app

    def settle_later(self, count: int) -> None:
        self.backlog += count  # An estimate, until the next check.
        self.work_waiting.set()


async def service_of(request: Request) -> Service:
    return request.app.state.service


Served = Annotated[Service, Depends(service_of)]
