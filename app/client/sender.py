"""Sends events from a thread of its own, in order, by way of the spool when the server does not take them."""

import atexit
import os
import random
import threading
import time
from collections import deque

from ...models.backoff import pause_after
from ...models.errors import ProbandaError
from ..remote import ErrorReply, Server
from .encoding import BATCH_BYTES, Fields, batches_of
from .harmless import harmless, logger
from .spool import Spool

MAX_QUEUED_EVENTS = 100_000
_ROUND_SECONDS = 0.5
_ROUND_EVENTS = 2000
_LONGEST_PAUSE_SECONDS = 30


class Sender:
    def __init__(self, server: Server, spool: Spool, exit_seconds: float) -> None:
        self._server, self._spool = server, spool
        self.dropped = 0
        self._closed = False
        self._failures, self._retry_at = 0, 0.0
        self._start()
        atexit.register(self.close, exit_seconds)

    def _start(self) -> None:
        """Again in a forked child, which has no thread and must not repeat its parent's events."""
        self._pid = os.getpid()
        self._queue = deque[Fields]()
        """An event leaves it only once the server or the spool has it."""
        self._wake, self._changed = threading.Event(), threading.Condition()
        self._flushes_asked = self._flushes_done = 0
        self._all_sent = False
        with harmless("start its thread"):
            threading.Thread(target=self._run, name="probanda-client", daemon=True).start()

    def put(self, event: Fields) -> None:
        if self._pid != os.getpid():
            self._start()
        if len(self._queue) >= MAX_QUEUED_EVENTS:
            return self._drop(1, f"{MAX_QUEUED_EVENTS:,} events wait in memory")
        self._queue.append(event)
        if self._closed:
            self._keep_the_rest()
        elif len(self._queue) == _ROUND_EVENTS:
            self._wake.set()
        return None

    def flush(self, seconds: float) -> bool:
        """Whether the server now has all that was recorded before."""
        if self._pid != os.getpid():
            self._start()
        with self._changed:
            self._flushes_asked = ticket = self._flushes_asked + 1
            self._wake.set()
            answered = self._changed.wait_for(lambda: self._flushes_done >= ticket or self._closed, seconds)
            return answered and self._all_sent

    def close(self, seconds: float) -> bool:
        """What the server has not taken within `seconds` goes to the spool."""
        atexit.unregister(self.close)
        self._all_sent, self._closed = self.flush(seconds), True
        self._wake.set()
        self._keep_the_rest()
        return self._all_sent

    def _keep_the_rest(self) -> None:
        with self._changed:
            for batch in batches_of([self._queue.popleft() for _ in range(len(self._queue))]):
                self._keep(batch)

    def _run(self) -> None:
        while not self._closed:
            self._wake.wait(_ROUND_SECONDS)
            self._wake.clear()
            asked, all_sent = self._flushes_asked, False
            with harmless("send its events"):
                all_sent = self._round(hurry=asked > self._flushes_done)
            with self._changed:
                if not self._closed:
                    self._flushes_done, self._all_sent = asked, all_sent
                self._changed.notify_all()

    def _round(self, hurry: bool) -> bool:
        sending = (hurry or time.monotonic() >= self._retry_at) and self._send_spooled()
        left = len(self._queue)
        while left > 0 and not self._closed:
            with self._changed:
                events = [self._queue[i] for i in range(min(left, _ROUND_EVENTS, len(self._queue)))]
            unsent = [batch for batch in batches_of(events) if not (sending := sending and self._send(batch))]
            with self._changed:
                if self._closed:  # `close` spools them.
                    return False
                for batch in unsent:
                    self._keep(batch)
                for _ in events:
                    self._queue.popleft()
            left -= _ROUND_EVENTS
        return sending

    def _send_spooled(self) -> bool:
        while not self._closed:
            files, batch = self._spool.oldest(BATCH_BYTES)
            if not files:
                return True
            if not self._send(batch):
                break
            self._spool.remove(files)
        return False

    def _send(self, batch: bytes) -> bool:
        try:
            receipt = self._server.publish(batch, wait="false")
        except ProbandaError as error:
            if not self._failures:
                logger.warning(
                    "Probanda did not take the events (%s); they wait in %s", error, self._spool.folder
                )
            self._failures += 1
            asked = error.retry_after if isinstance(error, ErrorReply) else 0
            pause = pause_after(self._failures, max(_ROUND_SECONDS, asked), _LONGEST_PAUSE_SECONDS)
            self._retry_at = time.monotonic() + pause * random.SystemRandom().uniform(1, 1.5)
            return False
        if receipt["rejected"]:
            logger.warning(
                "Probanda set %d events aside: %.500r", receipt["rejected"], receipt.get("problems")
            )
        self._failures, self._retry_at = 0, 0.0
        return True

    def _keep(self, batch: bytes) -> None:
        try:
            self._spool.add(batch)
        except OSError as error:
            self._drop(batch.count(b"\n"), f"cannot write to {self._spool.folder}: {error.strerror}")

    def _drop(self, count: int, cause: str) -> None:
        if not self.dropped:
            logger.warning("Probanda is dropping events, and counts them in `dropped`: %s", cause)
        self.dropped += count
