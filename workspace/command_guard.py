"""Runs one command, and sees to it that nothing it started lives on. A script: it imports no Probanda.

Arguments: a folder, the timeout in seconds, and the command. It reads the folder's `input` and writes its
`report`. When its own standard input closes, the parent has stopped or died, and it ends the command.
"""

import ctypes
import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

_PR_SET_CHILD_SUBREAPER = 36


def _end_all(group: int) -> None:
    me = psutil.Process()
    for _ in range(200):  # Until none is left, as one may fork while the others are ended.
        alive = False
        for process in me.children(recursive=True):
            with suppress(psutil.Error):
                if process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
                    process.kill()
                    alive = True
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(group, signal.SIGKILL)
        if not alive:
            return
        time.sleep(0.01)


def main(folder: Path, seconds: float, command: list[str]) -> dict[str, object]:
    if sys.platform == "linux":  # Orphans then become our children, so not even a daemon gets away.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    # cmd reads its own command line, and does not know the quoting of other programs.
    verbatim = sys.platform == "win32" and command[-2] == "/c"
    line = f'{subprocess.list2cmdline(command[:-1])} "{command[-1]}"' if verbatim else command
    started = time.perf_counter()
    try:
        with (folder / "input").open("rb") as given:
            child = subprocess.Popen(line, stdin=given, start_new_session=True)
    except OSError as error:
        return {"error": f"cannot start {command[0]}: {error.strerror}"}
    abandoned, late = threading.Event(), threading.Event()

    def watch_parent() -> None:
        os.read(0, 1)
        abandoned.set()

    def watch_time() -> None:
        if not abandoned.wait(seconds):
            late.set()
        _end_all(child.pid)

    signal.signal(signal.SIGTERM, lambda _number, _frame: abandoned.set())
    for watch in (watch_parent, watch_time):
        threading.Thread(target=watch, daemon=True).start()
    code = child.wait()
    report: dict[str, object] = {
        "exit_code": code,
        "wall_ms": (time.perf_counter() - started) * 1000,
        "timed_out": late.is_set(),
    }
    _end_all(child.pid)
    return report


if __name__ == "__main__":
    place = Path(sys.argv[1])
    outcome = main(place, float(sys.argv[2]), sys.argv[3:])
    with suppress(OSError):  # The parent has gone, and its folder with it.
        (place / "report").write_text(json.dumps(outcome))
