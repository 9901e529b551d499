"""A server process that outlives its starter, and is signalled only if it is the one we started."""

import contextlib
import os
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
START_SECONDS = 180
STOP_SECONDS = 40


class ServiceError(Exception):
    """A service could not be set up, started or stopped."""


class NotInstalled(ServiceError):
    """This machine lacks a program that a service needs."""


class Server(ABC):
    name: str
    stop_signal = signal.SIGTERM

    def __init__(self, folder: Path, port: int) -> None:
        self.folder = folder
        self.port = port
        self.log = folder / "server.log"
        self._pid_file = folder / "pid"
        self._child: subprocess.Popen[bytes] | None = None
        self._log_start = 0

    @abstractmethod
    def _launch(self) -> None:
        """Set up the data folder if it is new, then call `_spawn`."""

    @abstractmethod
    def _ready(self) -> bool: ...

    @abstractmethod
    def _mark(self) -> str:
        """Text that only this server has on its command line."""

    @property
    def pid(self) -> int | None:
        """None unless it is running. A recorded id that another program has since been given is not ours."""
        try:
            pid = int(self._pid_file.read_text())
        except (FileNotFoundError, ValueError):
            return None
        return pid if self._mark() in command_line(pid) else None

    def start(self, *, wait: bool = True) -> None:
        """Start it on its port and data, unless it is running."""
        if self.pid is None:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._launch()
        if wait and not wait_for(self._ready_or_dead, START_SECONDS):
            raise ServiceError(f"{self.name} was not ready after {START_SECONDS} s. See {self.log}")

    def stop(self) -> None:
        """Shut it down cleanly; kill it if that takes too long."""
        pid = self.pid
        if pid is not None:
            send(pid, self.stop_signal)
            wait_for(lambda: self.pid is None, STOP_SECONDS)
        self.kill()

    def kill(self) -> None:
        """`kill -9` it and its children. Returns once `start` can follow."""
        pid = self.pid
        if pid is not None:
            send(pid, signal.SIGSTOP)  # So that it forks no more while its children are listed.
            family = [pid, *children(pid)]
            for member in family:
                send(member, signal.SIGKILL)
            if not wait_for(lambda: not any(map(command_line, family)), STOP_SECONDS):
                raise ServiceError(f"{self.name} (process {pid}) did not end.")
            wait_for(lambda: port_is_free(self.port), STOP_SECONDS)
        if self._child is not None:
            self._child.wait()
            self._child = None
        self._pid_file.unlink(missing_ok=True)

    def _spawn(self, command: Sequence[str | Path], **options: Any) -> None:
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            self._child = subprocess.Popen[bytes](
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True, **options
            )
        self._pid_file.write_text(str(self._child.pid))
        wait_for(lambda: self.pid is not None, 2)  # The command line is blank for a moment after exec.

    def _output(self) -> str:
        """What it has logged since it was last started."""
        with self.log.open("rb") as log:
            log.seek(self._log_start)
            return log.read().decode(errors="replace")

    def _ready_or_dead(self) -> bool:
        if self.pid is None:
            raise ServiceError(
                f"{self.name} stopped while starting. From {self.log}:\n{self._output()[-2000:]}"
            )
        return self._ready()


def run(command: Sequence[str | Path], **options: Any) -> str:
    """Run a set-up step and return its output, which is shown only if it fails."""
    with subprocess.Popen[bytes](
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options
    ) as process:
        output = process.communicate()[0].decode(errors="replace")
    if process.returncode != 0:
        raise ServiceError(f"{Path(command[0]).name} failed:\n{output[-2000:]}")
    return output


def wait_for(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def port_is_free(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except OSError:
            return False
    return True


def send(pid: int, number: signal.Signals) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, number)


def command_line(pid: int) -> str:
    """Empty when the process has ended."""
    try:
        if Path("/proc/self").exists():
            return os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes().replace(b"\0", b" "))
        state, _, command = run(["ps", "-ww", "-o", "stat=,args=", "-p", str(pid)]).strip().partition(" ")
    except (OSError, ServiceError):
        return ""
    return "" if state.startswith("Z") else command


def children(pid: int) -> list[int]:
    rows = (line.split() for line in run(["ps", "-A", "-o", "pid=,ppid="]).splitlines())
    return [int(row[0]) for row in rows if row[1:] == [str(pid)]]
