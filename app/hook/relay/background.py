"""The process that a hook starts. It relays until its agent has been quiet for a while, and ends."""

import json
import os
import sys
import threading
import time
from collections.abc import Generator
from contextlib import closing, contextmanager, suppress

from filelock import FileLock, Timeout

from ....models.backoff import pause_after
from ....models.errors import ProbandaError
from ....sources.claiming import declaring
from ..config import LiveConfig
from ..fast.folder import Folder
from ..fast.switches import config_stamp
from ..fast.wake import AWAKE
from .destination import Destination, destination_name, open_destination
from .relay import Relay

_POLL_SECONDS = 0.03
_UPKEEP_SECONDS = 2
_STUCK_SECONDS = 300


class Background:
    def __init__(self, folder: Folder, agent: str) -> None:
        self._folder, self._agent = folder, agent
        self._seen: set[str] = set()
        self._moved_at = time.monotonic()

    def run(self) -> None:
        folder = self._folder
        about = {"agent": self._agent, "destination": destination_name()}
        folder.write("about.json", json.dumps(about).encode())
        while True:
            self._has_news()
            with self._awake():
                try:
                    with (
                        closing(open_destination(self._agent)) as destination,
                        declaring(destination.config.claims),
                    ):
                        self._relay(destination)
                except Exception as error:
                    note_problem(folder, error)
                    return  # `awake` goes stale, and the next hook after that tries again.
            # A hook that spooled before this saw the mark and woke nobody. Any later one will.
            folder.remove(AWAKE)
            if not self._has_news():
                return

    def _has_news(self) -> bool:
        before, self._seen = self._seen, set(self._folder.names("spool"))
        return bool(self._seen - before)

    def _relay(self, destination: Destination) -> None:
        folder, stamp = self._folder, config_stamp()
        relay = Relay(folder, self._agent, destination.config.live, destination)
        relay.sweep()
        news_at, next_try, failures = time.monotonic(), 0.0, 0
        while config_stamp() == stamp and folder.changed_at("spool"):
            self._moved_at = now = time.monotonic()
            if self._has_news():
                news_at = now
            relay.gather()
            if relay.is_awaited or now >= next_try or (not failures and folder.names("outbox")):
                try:
                    relay.exchange()
                    failures, pause = 0, _UPKEEP_SECONDS
                    folder.remove("problem")
                except ProbandaError as error:
                    note_problem(folder, error)
                    failures += 1
                    pause = pause_after(failures, 0.25, 5)
                next_try = time.monotonic() + pause
            if time.monotonic() - news_at > self._patience(relay, destination, failures > 0):
                with suppress(ProbandaError):
                    if not failures:
                        relay.exchange()  # For a notice that the last hook gave.
                return
            time.sleep(_POLL_SECONDS)

    def _patience(self, relay: Relay, destination: Destination, failing: bool) -> float:
        """For how many seconds after the last hook it goes on."""
        live: LiveConfig = destination.config.live
        if failing and self._folder.names("outbox"):
            return live.retry_ms / 1000
        if self._seen:
            return max(live.retry_ms / 1000, 10)
        if relay.all_ended:
            return 0
        # A reflection that waits for the talk to stop needs someone to notice that it has.
        quiet_ms = destination.config.reflection.quiet_ms + 5000 if destination.reflection_waits else 0
        return max(live.linger_ms, quiet_ms) / 1000

    @contextmanager
    def _awake(self) -> Generator[None]:
        done = threading.Event()

        def beat() -> None:
            while time.monotonic() - self._moved_at < _STUCK_SECONDS:
                with suppress(OSError):
                    self._folder.write(AWAKE, b"")
                if done.wait(1):
                    return
            os._exit(1)  # Every step survives a crash, and the next hook starts afresh.

        heart = threading.Thread(target=beat, daemon=True)
        heart.start()
        try:
            yield
        finally:
            done.set()
            heart.join()


def note_problem(folder: Folder, error: Exception) -> None:
    """For `probanda spool`, as nobody sees this process's output."""
    cause = str(error) if isinstance(error, ProbandaError) else f"{type(error).__name__}: {error}"
    with suppress(OSError):
        folder.write("problem", cause[:1000].encode("utf-8", "replace"))


def main(agent: str) -> None:
    folder = Folder.of(agent)
    with suppress(Timeout), FileLock(folder / "lock", timeout=3):
        Background(folder, agent).run()


if __name__ == "__main__":
    main(sys.argv[1])
