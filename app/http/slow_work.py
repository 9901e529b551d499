"""Results that take too long for a page. A page gets the last one at once, while a newer is worked out."""

import logging
import os
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from ...models.errors import ProbandaError
from ...projections.queries import facts
from ...sources.files.processes import in_processes
from ..settings import Settings
from ..wiring import Probanda

logger = logging.getLogger(__name__)
_Value = TypeVar("_Value")

CALLS_FOR_A_PROCESS = 2000
"""From so many on, the work gets a process, as a busy thread would hold up every request."""
_MOST_KEPT = 256
_REST = 9  # Renewing one kind of result takes at most a tenth of the time.
_ABANDONED_SECONDS = 60
_RETRY_SECONDS = 10


@dataclass(frozen=True)
class Worked(Generic[_Value]):
    value: _Value | None = None
    error: str | None = None
    at: int | None = None
    """When it read the store. None until the first result."""
    is_behind: bool = False
    """The store has changed since."""
    is_running: bool = False


@dataclass(frozen=True)
class Job(Generic[_Value]):
    """`work` is a module's function, which takes the app and then the `arguments`, and only reads."""

    work: Callable[..., _Value]
    arguments: tuple[Hashable, ...]
    max_age_seconds: float = float("inf")
    """For work that also reads files."""


@dataclass
class _Entry:
    worked: Worked[Any] = field(default_factory=Worked[Any])
    version: int | None = None
    expires: float = 0
    asked: float = 0
    future: Future[None] | None = None

    @property
    def is_running(self) -> bool:
        return self.future is not None and not self.future.done()


@dataclass
class _Lane:
    """One for each kind of work, so that a long effect does not hold up the overview."""

    thread: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1, "slow work"))
    rests_until: float = 0


class SlowWork:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entries: dict[Job[Any], _Entry] = {}
        self._lanes: dict[object, _Lane] = {}
        self._generation = 0

    def result(
        self, app: Probanda, job: Job[_Value], pulse: tuple[int, int], patience: float = 0
    ) -> Worked[_Value]:
        """`pulse` is the store's generation and version. Work that starts now gets `patience` seconds."""
        (generation, version), now, started = pulse, time.monotonic(), None
        with self._lock:
            if generation != self._generation:  # What a replay dropped may have been forgotten on request.
                self._drop(len(self._entries))
                self._generation = generation
            entry = self._entries[job] = self._entries.pop(job, None) or _Entry()
            self._drop(len(self._entries) - _MOST_KEPT)
            lane, entry.asked = self._lanes.setdefault(job.work, _Lane()), now
            is_due = (entry.version != version or now >= entry.expires) and now >= lane.rests_until
            if (entry.version is None or is_due) and not entry.is_running:
                started = entry.future = lane.thread.submit(self._renew, app, job, entry, lane, version)
        if started:
            wait([started], patience)
        with self._lock:
            is_behind = entry.version is not None and entry.version < version
            return replace(entry.worked, is_behind=is_behind, is_running=entry.is_running)

    def _drop(self, count: int) -> None:
        """Those that were asked for longest ago."""
        for job in list(self._entries)[: max(0, count)]:
            if future := self._entries.pop(job).future:
                future.cancel()

    def _renew(self, app: Probanda, job: Job[Any], entry: _Entry, lane: _Lane, version: int) -> None:
        if (began := time.monotonic()) - entry.asked > _ABANDONED_SECONDS:
            return
        try:
            worked = _anywhere(app, job)
        except Exception:
            logger.exception("%s failed", job.work.__name__)
            worked = Worked[Any](error="an unexpected error; the server's log has it", at=app.now())
        ended = time.monotonic()
        with self._lock:
            entry.worked, entry.version = worked, version
            entry.expires = ended + (_RETRY_SECONDS if worked.error else job.max_age_seconds)
            lane.rests_until = max(lane.rests_until, ended) + _REST * (ended - began)

    def close(self, seconds: float) -> None:
        with self._lock:
            futures = [each.future for each in self._entries.values() if each.future]
            for lane in self._lanes.values():
                lane.thread.shutdown(wait=False, cancel_futures=True)
        wait([each for each in futures if not each.cancelled()], seconds)


def _anywhere(app: Probanda, job: Job[_Value]) -> Worked[_Value]:
    try:
        with app.reading() as snapshot:
            calls = sum(each["calls"] for each in facts.tools(*snapshot))
    except ProbandaError as error:
        return Worked(error=str(error), at=app.now())
    if calls < CALLS_FOR_A_PROCESS:
        return _here(app, job)
    [worked] = in_processes(_in_a_process, [(app.settings, app.now(), job)], 1)
    return worked or _here(app, job)


def _here(app: Probanda, job: Job[_Value]) -> Worked[_Value]:
    at = app.now()
    try:
        return Worked(job.work(app, *job.arguments), at=at)
    except ProbandaError as error:
        return Worked(error=str(error), at=at)


def _in_a_process(task: tuple[Settings, int, Job[Any]]) -> Worked[Any]:
    (settings, now, job), server = task, os.getppid()

    def end_with_the_server(*_: object) -> None:
        if os.getppid() != server:
            os._exit(1)

    if hasattr(os, "nice"):
        os.nice(5)
    with closing(Probanda.wired(settings, lambda: now, end_with_the_server)) as app:
        return _here(app, job)
