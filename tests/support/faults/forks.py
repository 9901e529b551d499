"""Starts workers with a tripwire by forking a process that has their imports, which take seconds."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path


class Forked:
    """As much of `subprocess.Popen` as a store and the faults use."""

    def __init__(self, pid, folder):
        self.pid, self.folder, self.log = pid, folder, folder.with_suffix(".log")
        self.returncode = None
        self.ended = threading.Event()

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        if not self.ended.wait(timeout):
            raise subprocess.TimeoutExpired("worker", timeout)
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


class Forks:
    """Its process ends with this one, or on `close`."""

    def __init__(self, store, environment):
        self._store, self._workers, self._lock = store, {}, threading.Lock()
        command = [sys.executable, "-P", __file__]
        self._server = store.spawn(command=command, env=environment, stdin=subprocess.PIPE, stderr=None)
        self._started = threading.Semaphore(0)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def start(self):
        with self._lock:
            folder = self._store.folder / f"state-{len(self._store.workers)}"
            folder.mkdir()
            folder.with_suffix(".log").touch()
            print(folder, file=self._server.stdin, flush=True)
            assert self._started.acquire(timeout=240), "no worker was forked"
            return self._store.workers[-1]

    def _listen(self):
        for pid, news in map(json.loads, self._server.stdout):
            if isinstance(news, str):
                self._workers[pid] = Forked(pid, Path(news))
                self._store.workers.append(self._workers[pid])
                self._started.release()
            else:
                self._workers[pid].returncode = news
                self._workers[pid].ended.set()

    def close(self):
        self._store.stop_workers()
        self._server.stdin.close()
        self._server.wait()
        self._listener.join()
        self._server.stdout.close()


def _serve():
    import gc
    import select

    sys.path.insert(0, str(Path(__file__).parents[2]))
    import probanda.app.cli.commands.worker
    import probanda.app.cli.root
    import probanda.streams.fleet
    import probanda.streams.worker  # noqa: F401
    from support.faults import tripwire

    gc.freeze()
    while True:
        if select.select([sys.stdin], [], [], 0.02)[0]:
            if not (folder := sys.stdin.readline().strip()):
                return
            if not (pid := os.fork()):
                _become_worker(folder, tripwire)
            print(json.dumps([pid, folder]), flush=True)
        with suppress(ChildProcessError):
            pid, status = os.waitpid(-1, os.WNOHANG)
            if pid:
                print(json.dumps([pid, os.waitstatus_to_exitcode(status)]), flush=True)


def _become_worker(folder, tripwire):
    log = os.open(f"{folder}.log", os.O_WRONLY | os.O_APPEND)
    os.dup2(log, 1)
    os.dup2(log, 2)
    os.chdir(folder)
    os.environ.update(TRIPWIRE=f"{folder}/wire", HOME=folder, PROBANDA_HOME=folder)
    sys.argv, sys.orig_argv = ["probanda", "worker"], [sys.executable, "-P", tripwire.__file__, "worker"]
    tripwire.run()
    sys.exit(1)


if __name__ == "__main__":
    _serve()
