"""A hook returns to its harness in time, and on a slow machine still records its event.

If the event is not in the spool at the deadline, a copy of the process leaves the harness and finishes that.
"""

import _thread
import os
import time

from ....models.light_typing import TYPE_CHECKING

if TYPE_CHECKING:
    import signal
else:
    import _signal as signal  # Without the enums, which take longer to build than a hook's work.

SECONDS = 5
_DETACHED_SECONDS = 120
_HUNG_SECONDS = 3  # A signal's handler cannot run during some system calls.


class Deadline:
    def __init__(self) -> None:
        self._ends = time.monotonic() + SECONDS
        self._is_enforced = self._is_recorded = self._is_detached = False

    def enforce(self) -> None:
        self._is_enforced = hasattr(os, "fork")
        if self._is_enforced:
            signal.signal(signal.SIGALRM, self._passed)
            signal.setitimer(signal.ITIMER_REAL, SECONDS)
        _thread.start_new_thread(_exit_after, (SECONDS + _HUNG_SECONDS * self._is_enforced,))

    def shorten(self, seconds: float) -> None:
        self._ends -= seconds
        if self._is_enforced and not self._is_detached:
            signal.setitimer(signal.ITIMER_REAL, max(self.seconds_left, 0.001))

    @property
    def seconds_left(self) -> float:
        return self._ends - time.monotonic()

    def recorded(self) -> None:
        """What follows is for the harness, so a detached process ends here."""
        self._is_recorded = True
        if self._is_detached:
            os._exit(0)

    def _passed(self, *_: object) -> None:
        if self._is_recorded or self._is_detached or os.fork():
            os._exit(0)
        self._is_detached = True
        os.setsid()
        for stream in (1, 2):  # The harness waits for these to close.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        signal.setitimer(signal.ITIMER_REAL, _DETACHED_SECONDS)


def _exit_after(seconds: float) -> None:
    time.sleep(seconds)
    os._exit(0)
